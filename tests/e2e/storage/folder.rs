//! Creates data folders, and reads and edits them in the format of `docs/storage.md`.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use rusqlite::Connection;
use serde_json::Value;
use spritecast_tests::{ProcessOutput, Server, run, server_command};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

pub struct Folder {
    scratch: TempDir,
    path: String,
}

impl Folder {
    /// A folder that does not exist yet, whose name has the characters that are special in a URI.
    pub fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        Self { path: format!("{}/my data/ü?a=1&b#%41", scratch.path().display()), scratch }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn file(&self) -> PathBuf {
        Path::new(&self.path).join("spritecast.db")
    }

    /// A path beside the folder.
    pub fn beside(&self, name: &str) -> String {
        self.scratch.path().join(name).display().to_string()
    }

    /// A server on this folder, whose `main` starts out empty and paused.
    pub fn serve(&self) -> Server {
        self.serve_with(&["empty", "--paused"])
    }

    pub fn serve_with(&self, arguments: &[&str]) -> Server {
        Server::start(&[arguments, &["--data", &self.path]].concat())
    }

    /// The error output of a server that refuses to start on this folder.
    #[track_caller]
    pub fn refusal(&self) -> String {
        let finished = run(server_command().args(["empty", "--listen", "127.0.0.1:0", "--data", &self.path])).expect(1);
        assert_eq!((finished.stdout.as_str(), finished.stderr.lines().count()), ("", 1), "{finished:?}");
        finished.stderr
    }

    pub fn replay(&self, arguments: &[&str]) -> ProcessOutput {
        run(server_command().args(["replay", &self.path]).args(arguments))
    }

    /// Every file, by name, but for the index of SQLite's log, which holds nothing of its own.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(&self.path).unwrap().map(|entry| entry.unwrap().path());
        paths
            .filter(|path| !path.ends_with("spritecast.db-shm"))
            .map(|path| (path.clone(), fs::read(path).unwrap()))
            .collect()
    }

    pub fn sql(&self) -> Connection {
        Connection::open(self.file()).unwrap()
    }

    /// The records of all segments, or of all snapshots.
    pub fn records(&self, table: &str) -> Vec<Value> {
        bodies(&self.sql(), table).iter().flat_map(|(_, body)| unseal(body)).collect()
    }

    /// Changes the records of the journal, as if another release had written them.
    pub fn rewrite_journal(&self, mut change: impl FnMut(&mut Value)) {
        let db = self.sql();
        for (row, body) in bodies(&db, "journal") {
            let mut records = unseal(&body);
            records.iter_mut().for_each(&mut change);
            let text: String = records.iter().map(|record| format!("{record}\n")).collect();
            db.execute("UPDATE journal SET body = ?1 WHERE rowid = ?2", (seal(1, &text), row)).unwrap();
        }
    }
}

fn bodies(db: &Connection, table: &str) -> Vec<(i64, Vec<u8>)> {
    let mut select = db.prepare(&format!("SELECT rowid, body FROM {table} ORDER BY world, position")).unwrap();
    select.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
}

pub fn seal(format: u8, text: &str) -> Vec<u8> {
    let rest = [&[format, 0], text.as_bytes()].concat();
    [&xxh3_64(&rest).to_le_bytes()[..], &rest].concat()
}

fn unseal(body: &[u8]) -> Vec<Value> {
    assert_eq!(body[..8], xxh3_64(&body[8..]).to_le_bytes());
    let text = if body[9] == 1 { zstd::decode_all(&body[10..]).unwrap() } else { body[10..].to_vec() };
    String::from_utf8(text).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
