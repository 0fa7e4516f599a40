//! Crashes, failing disks and broken streams.
