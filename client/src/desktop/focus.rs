//! Says whether the window has the keyboard's focus.

use minifb::Window;

#[cfg(not(target_os = "macos"))]
pub(super) fn has_focus(window: &Window) -> bool {
    window.is_active()
}

/// Asks AppKit whether the program is active, since it has only one window.
///
/// minifb 0.29 cannot tell on macOS. Its `is_active` is `mfb_is_active(self.window_handle) == 0`, which is inverted
/// (rust_minifb#414). Negating it is not enough: `mainWindowChanged:` in its `OSXWindow.m` sets the flag on
/// `NSWindowDidResignMainNotification` too, so the flag never goes back.
#[cfg(target_os = "macos")]
pub(super) fn has_focus(_: &Window) -> bool {
    objc2::MainThreadMarker::new()
        .is_none_or(|thread| objc2_app_kit::NSApplication::sharedApplication(thread).isActive())
}
