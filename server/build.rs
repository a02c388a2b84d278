fn main() {
    // The web app is embedded, and cargo would not otherwise notice a new file in it.
    println!("cargo::rerun-if-changed=../dist");
}
