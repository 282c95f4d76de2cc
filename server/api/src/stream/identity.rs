//! Gives a viewer its id, and the secret with which it gets that id back.
//!
//! The id is a hash of a random secret. So it is never given to another, and any node can check a return, even after a
//! restart, although no secret is stored. Knowing an id is no help in finding its secret.

use ring::{
    digest::{SHA256, digest},
    rand::{SystemRandom, generate},
};
use spritecast_engine::spec::Name;
use spritecast_runtime::ServiceError;

const SECRET_BYTES: usize = 16;
const ID_BYTES: usize = 10;

/// Who a stream's viewer is.
#[derive(Clone)]
pub(crate) struct Identity {
    pub(super) id: Name,
    /// `None` for a viewer that has asked for no session.
    pub(super) secret: Option<String>,
    /// The viewer has brought the secret.
    pub(super) is_return: bool,
}

impl Identity {
    /// The identity for the query value `session`. Anything but a secret, such as `new`, starts a session.
    pub fn new(world: &Name, session: Option<&str>) -> Result<Self, ServiceError> {
        let is_secret = |text: &&str| text.len() == 2 * SECRET_BYTES && text.bytes().all(|it| it.is_ascii_hexdigit());
        let (secret, is_return) = match session.filter(is_secret) {
            Some(secret) => (secret.to_owned(), true),
            None => {
                let random = generate::<[u8; SECRET_BYTES]>(&SystemRandom::new()).or(Err(ServiceError::Internal))?;
                (hexadecimal(&random.expose()), false)
            }
        };
        let hash = digest(&SHA256, format!("{secret} {world}").as_bytes());
        let id = format!("v{}", hexadecimal(&hash.as_ref()[..ID_BYTES])).parse()?;
        Ok(Self { id, secret: session.map(|_| secret), is_return })
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
