//! The route table: method, path, role, the node that answers in a cluster, handler and description.
//!
//! A handler takes the call, its query and its body. The OpenAPI description is derived from its types.

mod backup;
#[cfg(test)]
mod descriptions;
mod events;
mod fonts;
mod frames;
mod inspection;
mod nodes;
mod objects;
mod page;
mod screens;
mod scripts;
mod service;
mod sounds;
mod sprites;
mod step;
mod stream;
mod tiles;
mod viewers;
mod worlds;

use spritecast_runtime::Role;

use super::route::{AnsweredBy, Route};

macro_rules! routes {
    ($($method:ident $path:literal, $role:ident, $answered_by:ident, $handler:path, $about:literal;)+) => {
        pub(super) fn table() -> Vec<Route> {
            vec![$(Route::new(stringify!($method), $path, Role::$role, AnsweredBy::$answered_by, $handler)),+]
        }

        /// In the order of [`table`].
        #[cfg(test)]
        pub(super) fn descriptions() -> Vec<super::openapi::Description> {
            vec![$(super::openapi::Description::new($handler, $about)),+]
        }
    };
}

routes! {
    GET "/healthz", None, Receiver, service::health,
        "Answers 200 while the server serves.";
    GET "/metrics", Control, Receiver, service::metrics,
        "Measurements for Prometheus, in its text format or as OpenMetrics.";
    GET "/openapi.json", View, Receiver, service::description,
        "This description.";
    GET "/", None, Receiver, page::index,
        "The browser viewer. It takes its token from the fragment, as in `#token=SECRET`.";
    GET "/viewer/{*file}", None, Receiver, page::file,
        "A file that the browser viewer loads.";

    GET "/v1/nodes", View, Receiver, nodes::list,
        "The servers of the cluster, with their load. A server without `--nats` answers 404.";

    POST "/v1/step", Control, Receiver, step::run,
        "Resets, changes, steps and reads paused worlds, in parallel. The answer is a line of JSON, and then the frames' bytes.";

    GET "/v1/worlds", View, Receiver, worlds::list,
        "The status of every world.";
    GET "/v1/worlds/{world}", View, Owner, worlds::get,
        "A world's fields, and how it is doing.";
    PUT "/v1/worlds/{world}", Control, NewOwner, worlds::put,
        "Creates or replaces a world from a scene. Viewers stay connected, and event readers get `reset`.";
    PATCH "/v1/worlds/{world}", Control, Owner, worlds::patch,
        "Changes a world's fields.";
    DELETE "/v1/worlds/{world}", Control, Owner, worlds::delete,
        "Removes a world, and closes its streams.";
    POST "/v1/worlds/{world}/step", Control, Owner, worlds::step,
        "Runs a paused world for some ticks, as fast as it can. A running world answers 409.";
    POST "/v1/worlds/{world}/reset", Control, Owner, worlds::reset,
        "Puts a world back to its scene as last loaded, and releases all input. One that was stored without that scene answers 409.";
    GET "/v1/worlds/{world}/vitals", View, Owner, inspection::vitals,
        "What the world's ticks cost, and the role of the caller.";
    GET "/v1/worlds/{world}/scene", Control, Owner, worlds::export,
        "The world as a scene that needs no other file. Loaded again, it goes on exactly where it was.";
    GET "/v1/worlds/{world}/backup", Control, Owner, backup::get,
        "The world as `spritecast-server backup` fetches it: the scene in lines, with its hash and its last event's number.";
    PUT "/v1/worlds/{world}/backup", Control, NewOwner, backup::put,
        "Creates or replaces a world from a backup, if it has the hash that was saved. Only memory limits its size.";

    GET "/v1/worlds/{world}/objects", Play, Owner, objects::list,
        "A page of objects, in spawn order.";
    POST "/v1/worlds/{world}/objects", Control, Owner, objects::spawn,
        "Spawns one object, or a list. A list is spawned whole or not at all. An id that is taken answers 409.";
    DELETE "/v1/worlds/{world}/objects", Control, Owner, objects::clear,
        "Terminates the objects with a tag, or all of them.";
    GET "/v1/worlds/{world}/objects/{id}", Play, Owner, objects::get,
        "One object.";
    PUT "/v1/worlds/{world}/objects/{id}", Control, Owner, objects::put,
        "Creates an object, or resets it to these fields. It keeps its spawn order, age and contacts.";
    PATCH "/v1/worlds/{world}/objects/{id}", Control, Owner, objects::patch,
        "Changes an object. Each named field is replaced whole, `null` restores its default, and `data` merges.";
    DELETE "/v1/worlds/{world}/objects/{id}", Control, Owner, objects::delete,
        "Terminates an object at once.";
    GET "/v1/worlds/{world}/objects/{id}/tiles", Play, Owner, tiles::get,
        "Cells of a tile map, in the form that changes them.";
    PATCH "/v1/worlds/{world}/objects/{id}/tiles", Control, Owner, tiles::patch,
        "Changes a rectangle of a tile map's cells, or a list of them. Only those cells are stored and sent.";
    POST "/v1/worlds/{world}/batch", Control, Owner, objects::batch,
        "Applies a list of operations. All take effect between the same two ticks, or none does.";
    GET "/v1/worlds/{world}/pick", Play, Owner, inspection::pick,
        "The frontmost object with a visible pixel at a point. Unlike input, it changes nothing.";
    GET "/v1/worlds/{world}/tree", Control, Owner, inspection::tree,
        "A page of summaries of objects: those without a parent, the children of one, or those that match a search.";
    GET "/v1/worlds/{world}/contacts", Play, Owner, objects::contacts,
        "The pairs that touch as of the last tick.";

    GET "/v1/worlds/{world}/events", Play, Owner, events::read,
        "What has happened. With `Accept: text/event-stream` it streams from now, from `after` or from `Last-Event-ID`.";

    GET "/v1/worlds/{world}/frame.png", View, Owner, frames::png,
        "A full redraw, as PNG.";
    GET "/v1/worlds/{world}/frame.bmp", View, Owner, frames::bmp,
        "A full redraw, as BMP.";
    GET "/v1/worlds/{world}/stream", View, Receiver, stream::open,
        "The live picture, over a WebSocket. Input on it needs the role `play`.";

    GET "/v1/worlds/{world}/sprites", Control, Owner, sprites::list,
        "The world's sprites, and the built-in ones.";
    GET "/v1/worlds/{world}/sprites/{name}", Control, Owner, sprites::get,
        "A sprite as a picture. It is the whole of a sheet, and the first frame of an animation.";
    PUT "/v1/worlds/{world}/sprites/{name}", Control, Owner, sprites::put,
        "Adds or replaces a sprite. The body is an image file, with its options in the query, or a JSON sprite.";
    DELETE "/v1/worlds/{world}/sprites/{name}", Control, Owner, sprites::delete,
        "Removes a sprite. One that is in use answers 409.";
    POST "/v1/worlds/{world}/sprites/{name}/draw", Control, Owner, sprites::draw,
        "Paints looks onto a sprite for good.";

    GET "/v1/worlds/{world}/fonts", Control, Owner, fonts::list,
        "The world's fonts.";
    PUT "/v1/worlds/{world}/fonts/{name}", Control, Owner, fonts::put,
        "Adds or replaces a TTF, OTF, WOFF or WOFF2 font. Every font also serves as a fallback for missing characters.";
    DELETE "/v1/worlds/{world}/fonts/{name}", Control, Owner, fonts::delete,
        "Removes a font. One that an object names answers 409.";

    GET "/v1/worlds/{world}/sounds", Control, Owner, sounds::list,
        "The world's sounds.";
    GET "/v1/worlds/{world}/sounds/{name}", View, Owner, sounds::get,
        "A sound's file, as it was sent. The browser viewer fetches it to play it.";
    PUT "/v1/worlds/{world}/sounds/{name}", Control, Owner, sounds::put,
        "Adds or replaces a WAV, Ogg or MP3 sound. A batch plays it with the operation `play`.";
    DELETE "/v1/worlds/{world}/sounds/{name}", Control, Owner, sounds::delete,
        "Removes a sound.";

    GET "/v1/worlds/{world}/screens", Control, Owner, screens::list,
        "The world's screens, in order of creation.";
    GET "/v1/worlds/{world}/screens/{name}", Control, Owner, screens::get,
        "One screen.";
    PUT "/v1/worlds/{world}/screens/{name}", Control, Owner, screens::put,
        "Creates a screen, or resets it to these fields.";
    PATCH "/v1/worlds/{world}/screens/{name}", Control, Owner, screens::patch,
        "Changes a screen.";
    DELETE "/v1/worlds/{world}/screens/{name}", Control, Owner, screens::delete,
        "Removes a screen, and terminates its objects.";

    GET "/v1/worlds/{world}/scripts", Control, Owner, scripts::list,
        "The world's scripts.";
    GET "/v1/worlds/{world}/scripts/{name}", Control, Owner, scripts::get,
        "A script's Luau source.";
    PUT "/v1/worlds/{world}/scripts/{name}", Control, Owner, scripts::put,
        "Adds or replaces a script. Its objects run the new one from the next tick on, also those that it had failed for.";
    DELETE "/v1/worlds/{world}/scripts/{name}", Control, Owner, scripts::delete,
        "Removes a script. One that an object names answers 409.";

    GET "/v1/worlds/{world}/viewers", Control, Owner, viewers::list,
        "Who is connected.";
    GET "/v1/worlds/{world}/viewers/{id}", Control, Owner, viewers::get,
        "One viewer, with the camera that has been set on it.";
    PATCH "/v1/worlds/{world}/viewers/{id}", Control, Owner, viewers::patch,
        "Sets what a viewer looks at, or opens its keyboard. `null` leaves a field to the viewer.";
    POST "/v1/worlds/{world}/input", Play, Owner, viewers::input,
        "Sends a pointer, key or text event as a viewer would. Each `name` is one viewer, which keeps its keys and buttons.";
}
