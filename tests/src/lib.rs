//! End-to-end tests of the built binary, and the scripted model they run against.
