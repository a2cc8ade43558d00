//! The sizes past which a task fails.

/// What one process prints, on stdout and stderr together.
pub const OUTPUT_BYTES: usize = 256 << 20;
/// A file that a module reads whole, to edit or to return it. Copies are streamed and have no limit.
pub const FILE_BYTES: usize = 256 << 20;
/// A file whose content `--diff` shows.
pub const DIFF_BYTES: u64 = 1 << 20;
/// Brackets inside each other, in a script whose lines are checked.
pub const SCRIPT_BRACKETS: usize = 64;
/// Blocks inside each other there. The parser's time doubles with each level of `case` or `elif`.
pub const SCRIPT_BLOCKS: usize = 16;
