fn main() {
    // wasm-bindgen reads this section, which stripping would otherwise remove.
    println!("cargo::rustc-link-arg-bins=--keep-section=target_features");
}
