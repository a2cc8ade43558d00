use std::io::{self, Read};

use sha2::Digest;

use crate::choices;

choices! {
    /// A way to checksum a file.
    pub enum Algorithm {
        Md5 = "md5", Sha1 = "sha1", Sha224 = "sha224", Sha256 = "sha256", Sha384 = "sha384", Sha512 = "sha512",
    }
}

impl Algorithm {
    /// The digest of everything in `source`, in hexadecimal.
    pub fn digest(self, source: impl Read) -> io::Result<String> {
        match self {
            Self::Md5 => digest::<md5::Md5>(source),
            Self::Sha1 => digest::<sha1::Sha1>(source),
            Self::Sha224 => digest::<sha2::Sha224>(source),
            Self::Sha256 => digest::<sha2::Sha256>(source),
            Self::Sha384 => digest::<sha2::Sha384>(source),
            Self::Sha512 => digest::<sha2::Sha512>(source),
        }
    }
}

fn digest<D: Digest>(mut source: impl Read) -> io::Result<String> {
    let mut hasher = D::new();
    let mut buffer = [0; 32 << 10];
    loop {
        match source.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()),
            count => hasher.update(&buffer[..count]),
        }
    }
}
