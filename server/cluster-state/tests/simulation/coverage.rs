//! Counts what has happened in a run, which shows that the invariants were put to the test.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub answered_writes: u64,
    pub takeovers: u64,
    pub fenced_writers: u64,
    pub raised_levels: u64,
    pub lost_buckets: u64,
}

impl Coverage {
    pub fn add(&mut self, other: &Self) {
        self.answered_writes += other.answered_writes;
        self.takeovers += other.takeovers;
        self.fenced_writers += other.fenced_writers;
        self.raised_levels += other.raised_levels;
        self.lost_buckets += other.lost_buckets;
    }
}
