//! Advice that ends some of the API's refusals. The console has controls for these, and names those instead.

pub const TEXT_COLUMN: &str =
    "Name the text's with --text-column in `r2a convert` or `r2a project import`, or text_column in the API";
pub const CLASHING_ID: &str = "withdraw that item, use a new id, or --id-column '' for none";
