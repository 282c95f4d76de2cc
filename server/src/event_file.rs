//! Follows the events of a world that runs without a server: writes them to a file, and notes the failures of scripts.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use spritecast_engine::{EventData, EventQuery, EventType, World, spec::json};

use crate::Failure;

pub(crate) struct EventFile {
    file: Option<(PathBuf, BufWriter<File>)>,
    /// The number of the last event that has been looked at.
    seq: u64,
    failures: usize,
    first_failure: Option<String>,
}

impl EventFile {
    /// Without a path, it only notes failures.
    pub fn create(path: Option<&Path>) -> Result<Self, Failure> {
        let create = |path: &Path| {
            Ok::<_, Failure>((path.into(), BufWriter::new(File::create(path).map_err(|it| unwritable(path, &it))?)))
        };
        Ok(Self { file: path.map(create).transpose()?, seq: 0, failures: 0, first_failure: None })
    }

    /// Takes the events since the last call, one line of JSON each.
    pub fn update(&mut self, world: &World) -> Result<(), Failure> {
        let after = std::mem::replace(&mut self.seq, world.seq());
        let types = if self.file.is_some() { Vec::new() } else { vec![EventType::ScriptError] };
        for event in world.events(&EventQuery { after, types, limit: usize::MAX, ..EventQuery::default() }).events {
            if let Some((path, file)) = &mut self.file {
                let written = json::write(&mut *file, &event);
                written.and_then(|()| file.write_all(b"\n")).map_err(|error| unwritable(path, &error))?;
            }
            if let EventData::ScriptError { id, script, line, message } = &event.data {
                self.failures += 1;
                let describe =
                    || format!("{script}, line {line}, for the object {id:?} in tick {}: {message}", event.tick);
                self.first_failure.get_or_insert_with(describe);
            }
        }
        Ok(())
    }

    /// Completes the file, and fails if a script has.
    pub fn finish(mut self) -> Result<(), Failure> {
        if let Some((path, file)) = &mut self.file {
            file.flush().map_err(|error| unwritable(path, &error))?;
        }
        match (self.first_failure, self.failures) {
            (None, _) => Ok(()),
            (Some(first), 1) => Err(format!("a script has failed: {first}").into()),
            (Some(first), count) => Err(format!("scripts have failed {count} times, first {first}").into()),
        }
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    format!("cannot write {}: {error}; give --events another path", path.display()).into()
}
