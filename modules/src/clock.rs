use std::sync::LazyLock;

use jiff::tz::TimeZone;

/// This machine's time zone. `TimeZone::system` would first index every zone there is, which takes milliseconds.
pub fn zone() -> TimeZone {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(|| {
        if std::env::var_os("TZ").is_some() {
            return TimeZone::system();
        }
        let rules = std::fs::read("/etc/localtime").unwrap_or_default();
        TimeZone::tzif("local", &rules).unwrap_or(TimeZone::UTC)
    });
    ZONE.clone()
}
