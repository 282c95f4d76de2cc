//! The errors that several kinds of write and read have in common.

use spritecast_values::{Error, ErrorKind, closest};

/// The error for a name that is not among the `known` ones. `what` is the kind of thing, such as `"sprite"`.
pub(super) fn unknown_name<'a>(kind: ErrorKind, what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let cure = closest(name, known).map_or(format!("add the {what} first"), |near| format!("did you mean {near:?}?"));
    Error::new(kind, format!("there is no {what} {name:?}; {cure}"))
}

pub(crate) fn missing_object(kind: ErrorKind, id: &str) -> Error {
    Error::new(kind, format!("there is no object {id:?}; spawn it first, or check whether it has been terminated"))
}

/// Fails if a world would hold more than `limit` of something. `what` is a plural, such as `"sprites"`.
pub(crate) fn check_limit(count: usize, limit: usize, what: &str) -> Result<(), Error> {
    if count > limit {
        return Err(Error::limit(format!("that would pass the limit of {limit} {what} in a world; remove some first")));
    }
    Ok(())
}
