//! A reader with an onlooker.

use std::io::{self, Read};

/// Shows the result of each read to a function, which may turn it into an error.
pub struct Watched<R, F>(pub R, pub F);

impl<R: Read, F: FnMut(io::Result<usize>) -> io::Result<usize>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1(self.0.read(buffer))
    }
}
