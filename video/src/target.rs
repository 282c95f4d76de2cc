//! Where a video goes, as a user names it on the command line.

use std::{
    ffi::OsStr,
    fmt,
    fs::{self, File},
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use crate::{
    error::Error,
    format::{FILE_FORMATS, Format, STREAM_FORMATS},
};

/// A file, the address of a live stream, or standard output.
#[derive(Clone, PartialEq, Eq)]
pub enum Target {
    /// RGBA with straight alpha on standard output, with no header.
    Raw,
    /// A GIF, which needs no `ffmpeg`.
    Gif(PathBuf),
    /// A file that `ffmpeg` writes.
    File(PathBuf, Format),
    /// An address to which `ffmpeg` sends.
    Stream(String, Format),
}

impl Target {
    /// Reads `-`, an address or the name of a file. The error does not repeat the text, which may hold a stream's key.
    pub fn parse(text: &OsStr) -> Result<Self, String> {
        let find = |formats: &[(&str, Format)], name: &OsStr| {
            formats.iter().find(|(known, _)| name.eq_ignore_ascii_case(known)).map(|(_, format)| *format)
        };
        if text == "-" {
            return Ok(Self::Raw);
        }
        if let Some((scheme, rest)) = text.to_str().and_then(|text| text.split_once("://")) {
            let format = find(&STREAM_FORMATS, scheme.as_ref())
                .ok_or("this kind of address is not supported; use an rtmp://, rtmps:// or srt:// one")?;
            return Ok(Self::Stream(format!("{}://{rest}", scheme.to_ascii_lowercase()), format));
        }
        let extension = Path::new(text).extension().unwrap_or_default();
        match find(&FILE_FORMATS, extension) {
            Some(format) => Ok(Self::File(text.into(), format)),
            None if extension.eq_ignore_ascii_case("gif") => Ok(Self::Gif(text.into())),
            None => {
                let extensions = FILE_FORMATS.map(|(extension, _)| extension).join(", .");
                Err(format!("the name gives no format; end it in .{extensions} or .gif"))
            }
        }
    }

    /// Whether this is the address of a live stream.
    pub fn is_stream(&self) -> bool {
        matches!(self, Self::Stream(..))
    }

    /// Fails if the target is plainly not writable. Changes no file.
    pub(crate) fn check_writable(&self) -> Result<(), Error> {
        let checked = match self {
            Self::Raw if io::stdout().is_terminal() => {
                Err(io::Error::other("it is a terminal; pipe the raw pixels into a program or a file"))
            }
            Self::Gif(path) | Self::File(path, _) if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            Self::Gif(path) | Self::File(path, _) if path.symlink_metadata().is_err() => {
                File::create_new(path).map(drop).and_then(|()| fs::remove_file(path))
            }
            _ => Ok(()),
        };
        checked.map_err(|cause| self.write_error(cause))
    }

    pub(crate) fn write_error(&self, cause: io::Error) -> Error {
        Error::Write { target: self.to_string(), cause }
    }

    /// Takes the secret parts of a stream's address out of a text.
    pub(crate) fn redact(&self, text: &str) -> String {
        let Self::Stream(address, _) = self else { return text.into() };
        let text = text.replace(address, &self.to_string());
        // A server's refusal may quote the key alone, which is the last part of the path or a value in the query.
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        let key = path.splitn(4, '/').nth(3).and_then(|path| path.rsplit('/').next());
        let values = query.split('&').filter_map(|pair| Some(pair.split_once('=')?.1));
        key.into_iter()
            .chain(values)
            .filter(|secret| secret.len() >= MIN_SECRET_BYTES)
            .fold(text, |text, secret| text.replace(secret, "..."))
    }
}

/// A shorter part of an address is no key, and may well be a word of a message.
const MIN_SECRET_BYTES: usize = 6;

/// Of an address, shows only the scheme and the host. The rest holds the stream's key.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Raw => f.write_str("standard output"),
            Self::Gif(path) | Self::File(path, _) => path.display().fmt(f),
            Self::Stream(address, _) => {
                let (scheme, rest) = address.split_once("://").unwrap_or_default();
                let authority = rest.split(['/', '?']).next().unwrap_or_default();
                write!(f, "{scheme}://{}", authority.rsplit('@').next().unwrap_or_default())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_hold_no_key_of_a_stream() {
        for (address, shown) in [
            ("RTMP://ann:hunter22@live.example/app/live_12345", "rtmp://live.example"),
            ("srt://live.example:9000?passphrase=live_12345&mode=caller", "srt://live.example:9000"),
        ] {
            let target = Target::parse(address.as_ref()).unwrap();
            let Target::Stream(address, _) = &target else { panic!("{target} is no stream") };
            assert_eq!(target.redact(&format!("{address}: live_12345 is in use")), format!("{shown}: ... is in use"));
        }
    }
}
