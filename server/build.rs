fn main() {
    // These are embedded, and cargo would not otherwise notice a new file in them.
    println!("cargo::rerun-if-changed=../dist");
    println!("cargo::rerun-if-changed=migrations");
}
