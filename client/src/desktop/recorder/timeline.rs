//! Relates the frames of a recording to the clock, and gives each picture that arrives a frame.

use std::time::{Duration, Instant};

use spritecast_video::FrameRate;

/// How much later than its arrival a picture may show, so that pictures which arrive in a burst each get a frame.
const JITTER_BUFFER: Duration = Duration::from_millis(100);

/// Frames are counted from 0, which starts with the first picture.
#[derive(Clone, Copy)]
pub(super) struct Timeline {
    pub start: Instant,
    pub rate: FrameRate,
}

impl Timeline {
    pub fn frames_in(self, duration: Duration) -> u64 {
        (duration.as_secs_f64() * self.rate.get()).round() as u64
    }

    /// The frame in which a moment lies.
    pub fn frame_at(self, time: Instant) -> u64 {
        (time.saturating_duration_since(self.start).as_secs_f64() * self.rate.get()) as u64
    }

    /// When a frame is over, so that no more pictures can arrive for it.
    pub fn end_of(self, frame: u64) -> Instant {
        self.start + Duration::from_secs_f64((frame + 1) as f64 / self.rate.get())
    }

    /// The first frame to show a picture, given that of the picture before it.
    pub fn place(self, arrival: Instant, previous: u64) -> u64 {
        let earliest = self.frame_at(arrival);
        (previous + 1).clamp(earliest, earliest + self.frames_in(JITTER_BUFFER))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frames of pictures that arrive at these milliseconds.
    fn frames(rate: &str, arrivals: impl IntoIterator<Item = u64>) -> Vec<u64> {
        let timeline = Timeline { start: Instant::now(), rate: rate.parse().unwrap() };
        let place = |previous: &mut u64, arrival| {
            *previous = timeline.place(timeline.start + Duration::from_millis(arrival), *previous);
            Some(*previous)
        };
        arrivals.into_iter().scan(0, place).collect()
    }

    #[test]
    fn after_one_late_picture_jitter_loses_and_repeats_none() {
        assert_eq!(frames("50", [21, 81, 82, 83, 99, 159, 160, 161, 181]), [1, 4, 5, 6, 7, 8, 9, 10, 11]);
    }

    #[test]
    fn pictures_that_come_faster_than_frames_do_not_fall_behind() {
        assert_eq!(frames("50", (1..=1_000).map(|n| 5 * n + 1)).last(), Some(&255));
    }
}
