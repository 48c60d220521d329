//! What AWS charges in us-east-1 on arm64, before free tiers, and what has to be assumed since nothing ran there.

use std::ops::{Add, Mul};

/// A source's 300 ms, six calls to DynamoDB in turn, and the runner's own work.
const RUNNER_SECONDS: f64 = 0.6;
pub const TICK_SECONDS: f64 = 0.1;
/// Lambda's own three lines for an invocation.
const INVOCATION_LOG_BYTES: f64 = 350.0;
/// The benchmark's `lambda` section reports the line. CloudWatch counts 26 bytes more.
pub const RUN_LOG_BYTES: f64 = 205.0;
pub const MINUTES_A_MONTH: f64 = 30.0 * 24.0 * 60.0;
/// Five pollers on each of two queues, each waiting 20 s.
const IDLE_POLLS_A_MINUTE: f64 = 5.0 * 2.0 * 3.0;

const TEMPLATE: &str = include_str!("../../../template.yaml");

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Use {
    pub write_units: f64,
    pub read_units: f64,
    pub queue_requests: f64,
    pub invocations: f64,
    pub gb_seconds: f64,
    pub log_bytes: f64,
}

impl Use {
    pub fn invocation(function: &str, seconds: f64) -> Self {
        let properties = TEMPLATE.split_once(&format!("  {function}Function:\n")).unwrap().1;
        let megabytes: f64 = properties.split_once("MemorySize: ").unwrap().1.lines().next().unwrap().parse().unwrap();
        Self {
            invocations: 1.0,
            gb_seconds: seconds * megabytes / 1_024.0,
            log_bytes: INVOCATION_LOG_BYTES,
            ..Self::default()
        }
    }

    /// Lambda receives it, hands it to the runner alone, and deletes it.
    pub fn message() -> Self {
        Self { queue_requests: 2.0, ..Self::invocation("Runner", RUNNER_SECONDS) }
    }

    pub fn dollars(self) -> f64 {
        let per_million =
            self.write_units * 0.625 + self.read_units * 0.125 + self.queue_requests * 0.4 + self.invocations * 0.2;
        per_million / 1e6 + self.gb_seconds * 0.000_013_333_4 + self.log_bytes / 1e9 * 0.53
    }
}

/// Alarms by the metrics that they watch, the scheduler's own metric, the two schedules, and polling.
pub fn standing_dollars() -> f64 {
    let alarmed_metrics =
        TEMPLATE.matches("AWS::CloudWatch::Alarm").count() - 1 + TEMPLATE.matches("MetricStat:").count();
    let polls = Use { queue_requests: IDLE_POLLS_A_MINUTE, ..Use::default() };
    alarmed_metrics as f64 * 0.1 + 0.3 + (2.0 / 1e6 + polls.dollars()) * MINUTES_A_MONTH
}

/// With point-in-time recovery.
pub fn table_dollars(bytes: f64) -> f64 {
    bytes / 1e9 * 0.45
}

pub fn bucket_dollars(puts: f64, gets: f64, gigabytes: f64) -> f64 {
    (puts * 5.0 + gets * 0.4) / 1e6 + gigabytes * 0.023
}

impl Use {
    fn combine(self, other: Self, each: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            write_units: each(self.write_units, other.write_units),
            read_units: each(self.read_units, other.read_units),
            queue_requests: each(self.queue_requests, other.queue_requests),
            invocations: each(self.invocations, other.invocations),
            gb_seconds: each(self.gb_seconds, other.gb_seconds),
            log_bytes: each(self.log_bytes, other.log_bytes),
        }
    }
}

impl Add for Use {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, f64::add)
    }
}

impl Mul<f64> for Use {
    type Output = Self;

    fn mul(self, times: f64) -> Self {
        self.combine(self, |each, _| each * times)
    }
}
