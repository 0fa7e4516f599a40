//! Endpoints, profiles, logging in and the doctor.
