//! Tokens, and the file that lists them.
//!
//! No message here quotes the file: a secret may stand anywhere in a broken one, and messages are logged.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use spritecast_documents::text::{self, NotText};
use spritecast_engine::{closest, limits::NAME_CHARACTERS, spec::Name};
use spritecast_runtime::Role;
use subtle::{Choice, ConstantTimeEq};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use crate::limits::{SECRET_BYTES, TOKENS_FILE};

const FIELDS: [&str; 4] = ["name", "secret", "role", "worlds"];

/// The secret of a token. It has no `Debug` or `Display`, so that it cannot end up in a log.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Secret(Box<[u8]>);

/// Text that cannot be a secret.
#[derive(Debug, thiserror::Error)]
#[error("it is empty, too long, or not fit for a header; use 1 to {SECRET_BYTES} visible ASCII characters")]
pub struct BadSecret;

impl Secret {
    pub fn new(text: &str) -> Result<Self, BadSecret> {
        let bytes = text.trim().as_bytes();
        let fits = (1..=SECRET_BYTES).contains(&bytes.len()) && bytes.iter().all(|byte| matches!(byte, b' '..=b'~'));
        fits.then(|| Self(bytes.into())).ok_or(BadSecret)
    }

    /// Compares in a time that depends only on the length of `offered`, and not on the secret or its length.
    pub fn matches(&self, offered: &[u8]) -> Choice {
        let pairs = offered.iter().take(SECRET_BYTES).zip(self.0.iter().cycle());
        let difference = pairs.fold(0, |difference, (offered, own)| difference | (offered ^ own));
        difference.ct_eq(&0) & offered.len().ct_eq(&self.0.len())
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Token {
    /// `None` for the token of `--token`.
    pub name: Option<Name>,
    pub secret: Secret,
    pub role: Role,
    /// The worlds in which the token is valid. `None` means all.
    pub worlds: Option<Vec<Name>>,
}

impl Token {
    pub fn is_valid_for(&self, world: &str) -> bool {
        self.worlds.as_ref().is_none_or(|worlds| worlds.iter().any(|known| **known == *world))
    }
}

/// Why a tokens file was refused.
#[derive(Debug, thiserror::Error)]
pub enum TokensError {
    #[error("cannot read the tokens file {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}, line {line}, column {column}: {message}", path.display())]
    Invalid { path: PathBuf, line: usize, column: usize, message: String },
}

/// An offset in the text, and what is wrong there.
type ParseError = (usize, String);
type Value<'a> = Spanned<DeValue<'a>>;

pub(crate) fn read(path: &Path) -> Result<Vec<Token>, TokensError> {
    let bytes = bytes_of(path).map_err(|cause| TokensError::Unreadable { path: path.into(), cause })?;
    let at = |(line, column), message| TokensError::Invalid { path: path.into(), line, column, message };
    let text = text::decode(&bytes).map_err(|error| at((error.line, error.column), NotText::MESSAGE.into()))?;
    parse(&text).map_err(|(offset, message)| at(text::position(&text, offset), message))
}

fn bytes_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(TOKENS_FILE as u64 + 1).read_to_end(&mut bytes)? > TOKENS_FILE {
        return Err(io::Error::other(format!("it is past the limit of {TOKENS_FILE} bytes; list fewer tokens")));
    }
    Ok(bytes)
}

fn parse(text: &str) -> Result<Vec<Token>, ParseError> {
    let table = DeTable::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let fallback = (error.message(), "this has to be valid TOML, with text in quotes");
        let (cause, cure) = text::diagnose_paste(text, offset).unwrap_or(fallback);
        (offset, format!("{cause:.200}; {cure}"))
    })?;
    let (mut tokens, mut secrets) = (Vec::new(), HashSet::new());
    for (key, value) in table.get_ref() {
        let entries = value.get_ref().as_array().filter(|_| key.get_ref() == "token");
        let stray = || (key.span().start, "this is no list of tokens; start each token with the line [[token]]".into());
        for (index, entry) in entries.ok_or_else(stray)?.iter().enumerate() {
            let token = parse_token(entry).map_err(|(offset, message)| (offset, format!("token[{index}]{message}")))?;
            if !secrets.insert(token.secret.clone()) {
                let message = format!("token[{index}].secret: an earlier token has the same; give each its own");
                return Err((entry.span().start, message));
            }
            tokens.push(token);
        }
    }
    Ok(tokens)
}

/// Parses one `[[token]]` table. The message of an error is written to follow `token[N]`.
fn parse_token(entry: &Value<'_>) -> Result<Token, ParseError> {
    let start = entry.span().start;
    let fields = entry.get_ref().as_table().ok_or((start, ": this is no table; start it with [[token]]".into()))?;
    if let Some((key, _)) = fields.iter().find(|(key, _)| !FIELDS.contains(&key.get_ref().as_ref())) {
        let near = closest(key.get_ref(), FIELDS);
        let cure =
            near.map_or("a token has name, secret, role and worlds".into(), |near| format!("did you mean {near:?}?"));
        return Err((key.span().start, format!(": unknown field; {cure}")));
    }
    let needed = |field: &str| fields.get(field).ok_or_else(|| (start, format!(".{field}: it is missing; add it")));
    let role = |text: &str| Role::from_name(text.trim()).filter(|role| *role != Role::None);
    Ok(Token {
        name: Some(convert(needed("name")?, "name", name)?),
        secret: convert(needed("secret")?, "secret", |text| Secret::new(text).map_err(|error| error.to_string()))?,
        role: convert(needed("role")?, "role", |text| {
            role(text).ok_or("this is no role; use view, play or control".into())
        })?,
        worlds: fields.get("worlds").map(worlds).transpose()?,
    })
}

fn worlds(value: &Value<'_>) -> Result<Vec<Name>, ParseError> {
    let items = value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| &items[..]);
    if items.is_empty() || items.iter().any(|item| item.get_ref().as_str() == Some("*")) {
        let message = ".worlds: this names no world; list some by name, or leave the field out to allow all";
        return Err((value.span().start, message.into()));
    }
    items.iter().map(|item| convert(item, "worlds", name)).collect()
}

fn name(text: &str) -> Result<Name, String> {
    text.parse().map_err(|_| format!("this is no name; use 1 to {NAME_CHARACTERS} printable characters"))
}

fn convert<T>(value: &Value<'_>, field: &str, from: impl Fn(&str) -> Result<T, String>) -> Result<T, ParseError> {
    let text = value.get_ref().as_str().ok_or_else(|| "this is not text; put it in quotes".into());
    text.and_then(from).map_err(|message| (value.span().start, format!(".{field}: {message}")))
}
