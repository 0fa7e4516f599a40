//! Settings, profiles, keys, trust, memory files, skills and plugins.
