//! Turns queued pairs into ordered, instanced draws.

mod bands;
mod draw_list;
mod exact;
mod grouping;

pub(crate) use draw_list::{DrawKey, DrawKeys, DrawList, Method};
