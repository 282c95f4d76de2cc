//! One measurement, and whether it meets its target.

use serde::{Deserialize, Serialize};

/// The target of 60 a second, less the frame or two that the ends of a short measurement cut off.
pub const FULL_RATE: Target = Target::AtLeast(59.5);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub what: String,
    pub value: f64,
    pub unit: Unit,
    pub against: Option<Baseline>,
    pub target: Target,
    /// What went wrong during the measurement. A row with any flaw has missed its target, whatever its value.
    pub flaws: Vec<String>,
    pub note: String,
}

/// The figure that a row is compared with, in the same unit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub name: String,
    pub value: f64,
    /// Whether the figure is of another product, and not of spritecast on another scene.
    pub peer: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Bytes,
    Milliseconds,
    PerSecond,
    PercentOfCore,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    None,
    Under(f64),
    AtLeast(f64),
    /// The baseline's figure is at least so many times this one.
    TimesLess(f64),
    /// This figure is at most so many times the baseline's.
    AtMostTimes(f64),
    /// This figure is at least the baseline's, divided by so much.
    AtLeastOneIn(f64),
}

impl Baseline {
    pub fn peer(name: impl Into<String>, value: f64) -> Option<Self> {
        Some(Self { name: name.into(), value, peer: true })
    }

    pub fn own(name: impl Into<String>, value: f64) -> Option<Self> {
        Some(Self { name: name.into(), value, peer: false })
    }

    /// The smallest figure, which is the hardest to beat.
    pub fn best(all: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        all.into_iter().flatten().min_by(|a, b| a.value.total_cmp(&b.value))
    }
}

impl Row {
    pub fn new(what: impl Into<String>, value: f64, unit: Unit) -> Self {
        Self {
            what: what.into(),
            value,
            unit,
            against: None,
            target: Target::None,
            flaws: Vec::new(),
            note: String::new(),
        }
    }

    pub fn against(self, against: Option<Baseline>) -> Self {
        Self { against, ..self }
    }

    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    pub fn late(self, late_ticks: u64) -> Self {
        if late_ticks == 0 { self } else { self.flaw(format!("{} late ticks", format_number(late_ticks as f64))) }
    }

    pub fn flaw(mut self, flaw: String) -> Self {
        self.flaws.push(flaw);
        self
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    /// Whether the target is met. `None` if the row has no target, or lacks the baseline that the target refers to.
    pub fn met(&self) -> Option<bool> {
        let baseline = self.against.as_ref().map(|baseline| baseline.value);
        let reached = match self.target {
            Target::None => return None,
            Target::Under(limit) => self.value < limit,
            Target::AtLeast(least) => self.value >= least,
            Target::TimesLess(times) => self.value * times <= baseline?,
            Target::AtMostTimes(times) => self.value <= baseline? * times,
            Target::AtLeastOneIn(parts) => self.value * parts >= baseline?,
        };
        Some(reached && self.flaws.is_empty())
    }

    /// The row of the table: what, figure, baseline, ratio, target, verdict and note.
    pub fn cells(&self) -> [String; 7] {
        let baseline = self.against.as_ref();
        let ratio = baseline.map(|baseline| match (self.target, baseline.value / self.value) {
            (Target::AtMostTimes(_) | Target::AtLeastOneIn(_), _) | (_, ..1.0) => {
                format!("{}× as much", format_number(self.value / baseline.value))
            }
            (_, times) => format!("{}× less", format_number(times)),
        });
        let target = match self.target {
            Target::None => String::new(),
            Target::Under(limit) => format!("under {}", self.unit.show(limit)),
            Target::AtLeast(least) => format!("at least {}", self.unit.show(least)),
            Target::TimesLess(1.0) => "less".into(),
            Target::TimesLess(times) => format!("{times}× less"),
            Target::AtMostTimes(times) => format!("at most {times}×"),
            Target::AtLeastOneIn(parts) => format!("at least 1/{parts}"),
        };
        let verdict = match (self.met(), self.target) {
            (Some(true), _) => "met",
            (Some(false), _) => "**missed**",
            (None, Target::None) => "",
            (None, _) => "no peer",
        };
        let notes: Vec<_> = self.flaws.iter().chain([&self.note]).filter(|note| !note.is_empty()).cloned().collect();
        [
            self.what.clone(),
            self.unit.show(self.value),
            baseline
                .map(|baseline| format!("{}: {}", baseline.name, self.unit.show(baseline.value)))
                .unwrap_or_default(),
            ratio.unwrap_or_default(),
            target,
            verdict.into(),
            notes.join("; "),
        ]
    }
}

impl Unit {
    pub fn show(self, value: f64) -> String {
        let (value, unit) = match (self, value) {
            (Self::Bytes, 1e9..) => (value / 1e9, " GB"),
            (Self::Bytes, 1e6..) => (value / 1e6, " MB"),
            (Self::Bytes, 1e4..) => (value / 1e3, " kB"),
            (Self::Bytes, _) => (value, " B"),
            (Self::Milliseconds, 1e3..) => (value / 1e3, " s"),
            (Self::Milliseconds, ..0.1) => (value * 1e3, " µs"),
            (Self::Milliseconds, _) => (value, " ms"),
            (Self::PerSecond, _) => (value, "/s"),
            (Self::PercentOfCore, _) => (value, "% of a core"),
        };
        format_number(value) + unit
    }
}

/// Three significant digits or all the whole ones, with commas between thousands.
pub fn format_number(value: f64) -> String {
    let places = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    let mut text = format!("{value:.places$}");
    if places > 0 {
        return text.trim_end_matches('0').trim_end_matches('.').into();
    }
    for digits in (1..text.trim_start_matches('-').len()).filter(|digits| digits % 3 == 0) {
        text.insert(text.len() - digits - (digits / 3 - 1), ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_or_a_late_tick_is_a_miss() {
        let row = |target| Row::new("", 10.0, Unit::Bytes).target(target);
        let beside = |target, value| row(target).against(Baseline::peer("", value)).met();
        assert_eq!([30.0, 29.999].map(|peer| beside(Target::TimesLess(3.0), peer)), [Some(true), Some(false)]);
        assert_eq!([5.0, 4.999].map(|own| beside(Target::AtMostTimes(2.0), own)), [Some(true), Some(false)]);
        assert_eq!([30.0, 30.001].map(|own| beside(Target::AtLeastOneIn(3.0), own)), [Some(true), Some(false)]);
        assert_eq!([10.001, 10.0].map(|limit| row(Target::Under(limit)).met()), [Some(true), Some(false)]);
        assert_eq!([0, 1].map(|late| row(Target::AtLeast(10.0)).late(late).met()), [Some(true), Some(false)]);
        assert_eq!(row(Target::TimesLess(3.0)).met(), None);
    }

    #[test]
    fn figures_are_short() {
        let figures = [0.0, 0.012_34, 1.5, 59.96, 100.0, 1234.5678, -123_456.0, 1_234_567.0].map(format_number);
        assert_eq!(figures, ["0", "0.0123", "1.5", "60", "100", "1,235", "-123,456", "1,234,567"]);
    }
}
