//! Connects the viewers on this node to a world, wherever it runs and as it moves.
//!
//! ```text
//! the viewers' node                        the world's owner
//! FrameSubscriber, one for each view  ◄──  FramePublisher ◄─ ViewWatcher ◄─ world
//! ViewerProxy, one for each world     ◄─►  ViewerHost ◄───────────────────► world
//! ```
//!
//! Display lists cross in the `vector` codec, or in `sprites` if either node is of the first release. Each node encodes
//! them again for its own viewers, and so it does with their private layers. If the world is on the viewers' node, the
//! subscriber and the proxy use a watcher and a host directly.

mod frame_publisher;
mod frame_subscriber;
mod layers;
mod links;
mod resolver;
mod subscriptions;
mod view_watcher;
mod viewer_host;
mod viewer_proxy;

pub(crate) use self::{
    frame_publisher::FramePublishers, links::Relays, resolver::OwnerLookup, viewer_host::serve_viewers,
};
