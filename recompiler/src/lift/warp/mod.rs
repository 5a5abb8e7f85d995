//! Votes, shuffles, barriers and the derivatives that are made of them.
