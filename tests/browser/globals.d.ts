// What functions that run inside the page can reach.
declare const spritecast: import("../../client/web/page/viewer.js").Viewer;
