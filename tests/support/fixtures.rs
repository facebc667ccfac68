//! Built files and packages, made byte by byte so that the tests need no toolchain.

use std::io::Write;

use serde_json::json;

use super::sandbox::repository;

/// Returns one of the files in tests/fixtures/samples, which real compilers made.
pub fn sample(name: &str) -> Vec<u8> {
    std::fs::read(repository("tests/fixtures/samples").join(name)).unwrap()
}

/// Returns an uncompressed offload bundle with a host entry and these targets.
pub fn bundle(targets: &str) -> Vec<u8> {
    let devices = targets
        .split_whitespace()
        .map(|t| format!("hipv4-amdgcn-amd-amdhsa--{t}"));
    let ids: Vec<_> = devices
        .chain(["host-x86_64-unknown-linux-gnu-".to_owned()])
        .collect();
    let table_size = 32 + ids.iter().map(|id| 24 + id.len()).sum::<usize>();
    let mut bytes = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    bytes.extend((ids.len() as u64).to_le_bytes());
    for id in &ids {
        bytes.extend(
            [table_size, 4, id.len()]
                .map(|n| (n as u64).to_le_bytes())
                .concat(),
        );
        bytes.extend(id.as_bytes());
    }
    // The code is a magic number, so that a reader that only searches for magic numbers fails the tests.
    bytes.extend(b"CCOB");
    bytes
}

/// Compresses `bundle`, and adds the CCOB header of this `version`.
pub fn compressed(bundle: &[u8], version: u16, codec: &str) -> Vec<u8> {
    let payload = compress(codec, bundle);
    let (raw, packed) = (bundle.len() as u64, payload.len() as u64);
    let sizes = match version {
        1 => (raw as u32).to_le_bytes().to_vec(),
        2 => [packed + 24, raw]
            .map(|n| (n as u32).to_le_bytes())
            .concat(),
        _ => [packed + 32, raw].map(u64::to_le_bytes).concat(),
    };
    let method = u16::from(codec == "zst");
    [
        &b"CCOB"[..],
        &version.to_le_bytes(),
        &method.to_le_bytes(),
        &sizes,
        &[0; 8],
        &payload,
    ]
    .concat()
}

/// Returns an ELF file with one section.
pub fn elf(section: &str, contents: &[u8]) -> Vec<u8> {
    elf_with(&[(section, contents)])
}

/// Returns an ELF file with these sections.
pub fn elf_with(sections: &[(&str, &[u8])]) -> Vec<u8> {
    let header = |name: usize, kind: usize, offset, size| {
        let fields = [name | kind << 32, 0, 0, offset, size, 0, 1, 0];
        fields.map(|field| (field as u64).to_le_bytes()).concat()
    };
    let mut bytes = sample("nokernel.o")[..64].to_vec();
    let (mut names, mut headers) = (String::from("\0"), vec![0; 64]);
    for (name, contents) in sections {
        headers.extend(header(names.len(), 1, bytes.len(), contents.len()));
        names += &format!("{name}\0");
        bytes.extend(*contents);
    }
    headers.extend(header(0, 3, bytes.len(), names.len()));
    bytes.extend(names.as_bytes());
    let (headers_at, count) = (bytes.len() as u64, sections.len() as u8 + 2);
    bytes[40..48].copy_from_slice(&headers_at.to_le_bytes());
    bytes[60..64].copy_from_slice(&[count, 0, count - 1, 0]);
    [bytes, headers].concat()
}

/// Returns a library with a bundle for each of these lists.
pub fn library(bundles: &[&str]) -> Vec<u8> {
    let bundles: Vec<_> = bundles.iter().map(|targets| bundle(targets)).collect();
    elf(".hip_fatbin", &bundles.join(&[0; 13][..]))
}

/// Returns a fatbin with a cubin for each word like `sm_90a`, and PTX for each word like `compute_90`.
pub fn fatbin(images: &str) -> Vec<u8> {
    const PAYLOAD: usize = 4096;
    let mut entries = Vec::new();
    for image in images.split_whitespace() {
        let (kind, number) = image.split_once('_').unwrap();
        let mut entry = vec![0; 64 + PAYLOAD];
        entry[0] = if kind == "sm" { 2 } else { 1 };
        entry[4] = 64;
        entry[8..16].copy_from_slice(&(PAYLOAD as u64).to_le_bytes());
        // The PTX version is 8.7, which CUDA 12.8 writes.
        (entry[26], entry[24]) = (8, 7);
        entry[28] = number.trim_end_matches(['a', 'f']).parse().unwrap();
        entry[42] = match number.chars().last() {
            Some('a') => 0x10,
            Some('f') => 0x20,
            _ => 0,
        };
        entries.extend(entry);
    }
    let size = (entries.len() as u64).to_le_bytes();
    [&b"\x50\xed\x55\xba\x01\x00\x10\x00"[..], &size, &entries].concat()
}

/// Returns a library with a fatbin for each of these lists.
pub fn cuda_library(fatbins: &[&str]) -> Vec<u8> {
    let bytes = fatbins.iter().flat_map(|images| fatbin(images));
    elf(".nv_fatbin", &Vec::from_iter(bytes))
}

/// The path and the contents of each member of an archive.
pub type Files<'a> = &'a [(&'a str, Vec<u8>)];

pub fn ar(members: Files) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, contents) in members {
        let size = contents.len();
        writeln!(
            bytes,
            "{name:16}{:<12}{:<6}{:<6}{:<8}{size:<10}`",
            0, 0, 0, 644
        )
        .unwrap();
        bytes.extend(contents);
        bytes.extend(&b"\n"[..size % 2]);
    }
    bytes
}

pub fn tar(files: Files) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, contents) in files {
        let mut header = tar::Header::new_gnu();
        // The name is written directly, because the tar crate refuses the unsafe paths that some tests need.
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_size(contents.len() as u64);
        header.set_cksum();
        archive.append(&header, contents.as_slice()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn zip(files: Files) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for (path, contents) in files {
        let file = archive
            .new_file(path)
            .compression_method(rawzip::CompressionMethod::Deflate);
        let (mut entry, config) = file.start().unwrap();
        let level = flate2::Compression::fast();
        let mut writer = config.wrap(flate2::write::DeflateEncoder::new(&mut entry, level));
        writer.write_all(contents).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

/// Returns a .deb with these control fields. The package is libfoo1, unless `fields` starts with Package.
pub fn deb(fields: &str, files: Files) -> Vec<u8> {
    deb_with("", fields, &tar(files))
}

/// Works like `deb`, but takes the data as a tar archive, and compresses both archives with `codec`.
pub fn deb_with(codec: &str, fields: &str, data: &[u8]) -> Vec<u8> {
    let name = if fields.starts_with("Package:") {
        ""
    } else {
        "Package: libfoo1\n"
    };
    let control = format!("{name}Version: 1.0-1\n{fields}\n");
    let control = tar(&[("./control", control.into())]);
    let name = |stem: &str| {
        format!("{stem}.tar.{codec}")
            .trim_end_matches('.')
            .to_owned()
    };
    ar(&[
        ("debian-binary", b"2.0\n".into()),
        (&name("control"), compress(codec, &control)),
        (&name("data"), compress(codec, data)),
    ])
}

/// `codec` is a file suffix such as "xz", or "zlib". Any other value leaves the bytes uncompressed.
pub fn compress(codec: &str, bytes: &[u8]) -> Vec<u8> {
    let (mut packed, level) = (Vec::new(), flate2::Compression::fast());
    let mut encoder: Box<dyn Write> = match codec {
        "xz" => Box::new(liblzma::write::XzEncoder::new(&mut packed, 0).auto_finish()),
        "zst" => Box::new(zstd::Encoder::new(&mut packed, 1).unwrap().auto_finish()),
        "gz" => Box::new(flate2::write::GzEncoder::new(&mut packed, level)),
        "bz2" => Box::new(bzip2::write::BzEncoder::new(
            &mut packed,
            bzip2::Compression::fast(),
        )),
        "zlib" => Box::new(flate2::write::ZlibEncoder::new(&mut packed, level)),
        "lz4" => Box::new(lz4_flex::frame::FrameEncoder::new(&mut packed).auto_finish()),
        _ => Box::new(&mut packed),
    };
    encoder.write_all(bytes).unwrap();
    drop(encoder);
    packed
}

/// Returns a catalog of Tensile's that lists these libraries. With no libraries, the result can serve as
/// any other table in a kernel directory.
pub fn tensile_catalog(libraries: &[&str]) -> Vec<u8> {
    let rows = libraries
        .iter()
        .map(|name| json!({"library": {"type": "Placeholder", "value": name}}));
    rmp_serde::to_vec(&json!({"sizes": [1.5, -2, null], "rows": Vec::from_iter(rows)})).unwrap()
}
