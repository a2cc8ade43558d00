/// A program to run, with no shell in between.
#[derive(Debug, Clone, Copy, Default)]
pub struct Process<'a> {
    pub argv: &'a [String],
    /// Added to the host's own environment.
    pub environment: &'a [(String, String)],
    pub directory: Option<&'a str>,
    /// `None` reads as an empty file.
    pub stdin: Option<&'a [u8]>,
}

#[derive(Debug, Clone, Default)]
pub struct Exit {
    /// The exit status, or minus the number of the signal that ended the process.
    pub rc: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}
