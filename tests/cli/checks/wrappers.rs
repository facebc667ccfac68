//! Wrappers, which have no GPU code and depend on a GPU library. random_archives.rs has more.

use crate::support::fixtures::{deb, library};
use crate::support::packaging::installed;
use crate::support::sandbox::Sandbox;

#[test]
fn a_wrapper_may_not_declare_a_target_that_its_gpu_library_lacks() {
    let fields = |targets| {
        format!("X-Rocm-Gpu-Architecture: {targets}\nX-Rocm-Gpu-Options: --targets {targets}")
    };
    let wrapper = format!(
        "Package: tools\nDepends: libfoo1\n{}",
        fields("gfx900,gfx906")
    );
    Sandbox::new()
        .write(
            "lib.deb",
            deb(&fields("gfx900"), &[("a.so", library(&["gfx900"]))]),
        )
        .write("tools.deb", deb(&wrapper, &[]))
        .run("lint lib.deb tools.deb")
        .finds(&["tools.deb stale-targets"])
        .shows(&["tools declares gfx906, for which its dependency libfoo1"]);
}

#[test]
fn a_library_may_be_wrapped_through_an_installed_package_with_no_field() {
    let app =
        "Package: app\nDepends: libmid1\nX-Rocm-Gpu-Architecture: gfx900\nX-Rocm-Gpu-Options: none";
    let tree = Sandbox::new();
    let lint = |status: String| {
        tree.write("app.deb", deb(app, &[]))
            .write("status", status)
            .sh("DPKG_ADMINDIR=. DEB_BUILD_ARCH=amd64 rocm-target-archs lint --dist sid app.deb")
    };
    let middle = installed("libmid1", "Depends: libbase1");
    lint(middle.clone() + &installed("libbase1", "X-Rocm-Gpu-Architecture: gfx900")).is_silent();
    lint(middle + &installed("libbase1", ""))
        .finds(&["app.deb field-without-device-code", "app.deb stale-targets"]);
    lint(String::new()).finds(&[]).says(&[
        "those of libmid1, which was not given to lint and is not installed",
        "did not check the GPU libraries that app depends on",
    ]);
}

#[test]
fn an_architecture_independent_package_is_no_wrapper_as_a_deb_or_in_an_index() {
    let fields = |targets| {
        format!("X-Rocm-Gpu-Architecture: {targets}\nX-Rocm-Gpu-Options: --only {targets}")
    };
    let (of_library, tree) = (fields("gfx900"), Sandbox::new());
    tree.write(
        "lib.deb",
        deb(&of_library, &[("a.so", library(&["gfx900"]))]),
    );
    for (depends, codes) in [("libfoo1", &["narrower-dependency"][..]), ("libc6", &[])] {
        let headers = format!(
            "Architecture: all\nDepends: {depends}\n{}",
            fields("gfx900,gfx906")
        );
        tree.write(
            "headers.deb",
            deb(&format!("Package: headers\n{headers}"), &[]),
        )
        .write(
            "Packages",
            installed("headers", &headers) + &installed("libfoo1", &of_library),
        );
        for (arguments, place) in [
            ("lib.deb headers.deb", "headers.deb"),
            ("--packages Packages", "Packages:1"),
        ] {
            let findings = Vec::from_iter(codes.iter().map(|code| format!("{place} {code}")));
            tree.run(&format!("lint --dist sid {arguments}"))
                .finds(&Vec::from_iter(findings.iter().map(String::as_str)));
        }
    }
}

#[test]
fn a_narrower_library_is_found_at_any_depth_with_or_without_its_field() {
    let app = "Depends: libmid1\nX-Rocm-Gpu-Architecture: gfx900 gfx906";
    for base in [
        "X-Rocm-Gpu-Architecture: gfx900",
        "X-Rocm-Gpu-Architecture: gfx900 amdgcnspirv",
        "Depends: libamdhip64-6",
    ] {
        let (tree, code) = (Sandbox::new(), library(&["gfx900 gfx906"]));
        tree.write(
            "status",
            installed("libmid1", "Depends: libbase1") + &installed("libbase1", base),
        )
        .write("base.so", library(&["gfx900"]))
        .write("info/libbase1.list", tree.path("base.so").to_str().unwrap())
        .write(
            "debian/control",
            "Source: s\n\nPackage: app\nDepends: libmid1\n",
        )
        .write("debian/app/a.so", &code)
        .write("app.deb", deb(app, &[("a.so", code)]));
        let message = "declares gfx906, for which its dependency libbase1";
        tree.sh("DEB_BUILD_ARCH=amd64 rocm-target-archs lint --targets gfx900,gfx906 app.deb")
            .finds(&["app.deb narrower-dependency"])
            .shows(&[message]);
        tree.dh_rocm("--targets gfx900,gfx906", &["app"]).shows(&[
            "narrower-dependency",
            message,
            r#""stop":null"#,
        ]);
    }
}
