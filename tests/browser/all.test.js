// all.test.js SETUP: the tests that share the servers and the browser of suite.js.

import "./viewer.test.js";
import "./zoom.test.js";
import "./navigation.test.js";
import "./input.test.js";
import "./sound.test.js";
import "./inspector.test.js";
import "./editor.test.js";
import "./access.test.js";
import "./games.test.js";
