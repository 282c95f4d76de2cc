// The global that main.js defines, for test code that runs inside the page.
declare const spritecast: import("../../client/web/page/viewer.js").Viewer;
