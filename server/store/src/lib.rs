//! Session logs, locks, the catalog, search and import.
