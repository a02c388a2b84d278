//! An owner's instructions as HTML that can neither run nor load anything.

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html};
use url::Url;

/// HTML in the source is shown as text, an image becomes a link, and a line break is kept.
pub fn to_html(markdown: &str) -> String {
    // For each link that is open, whether it was kept.
    let mut links = Vec::new();
    let safe = |event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::SoftBreak => Some(Event::HardBreak),
        Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
            let scheme = if link_type == LinkType::Email { "mailto:" } else { "" };
            let url = Url::parse(&format!("{scheme}{dest_url}")).ok();
            let url =
                url.filter(|url| matches!(url.scheme(), "http" | "https" | "mailto") && links.is_empty());
            links.push(url.is_some());
            // The page's own address holds the invite, and the annotator should not leave it.
            let link = maud::html! { a href=(url?) target="_blank" rel="noopener noreferrer" {} };
            Some(Event::InlineHtml(link.0.strip_suffix("</a>")?.to_owned().into()))
        }
        Event::End(TagEnd::Link | TagEnd::Image) => links.pop()?.then_some(Event::End(TagEnd::Link)),
        // The page has its own title.
        Event::Start(Tag::Heading { level, .. }) => Some(Event::Start(Tag::Heading {
            level: below_title(level),
            id: None,
            classes: Vec::new(),
            attrs: Vec::new(),
        })),
        Event::End(TagEnd::Heading(level)) => Some(Event::End(TagEnd::Heading(below_title(level)))),
        other => Some(other),
    };
    let mut rendered = String::new();
    html::push_html(&mut rendered, Parser::new_ext(markdown, Options::ENABLE_TABLES).filter_map(safe));
    rendered
}

fn below_title(level: HeadingLevel) -> HeadingLevel {
    level.max(HeadingLevel::H2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_is_rendered_with_its_line_breaks() {
        let expected =
            "<h2>Rules</h2>\n<p>Judge <strong>staff</strong><br />\nonly</p>\n<ul>\n<li>one</li>\n</ul>\n";
        assert_eq!(to_html("# Rules\nJudge **staff**\nonly\n\n- one"), expected);
    }

    #[test]
    fn nothing_runs_or_loads() {
        let link = |url: &str, words: &str| {
            format!("<p><a href=\"{url}\" target=\"_blank\" rel=\"noopener noreferrer\">{words}</a></p>\n")
        };
        for (source, expected) in [
            ("<script>x()</script>", "<p>&lt;script&gt;x()&lt;/script&gt;</p>\n".into()),
            ("a <img src=x onerror=y>", "<p>a &lt;img src=x onerror=y&gt;</p>\n".into()),
            ("[a](JaVa&#9;script:x) [b](data:text/html,x) [c](/api)", "<p>a b c</p>\n".into()),
            ("![map](https://example.org/a.png)", link("https://example.org/a.png", "map")),
            ("[![a](https://example.org/a)](https://example.org/b)", link("https://example.org/b", "a")),
            ("[a](<mailto:x\" onclick=\"y>)", link("mailto:x&quot; onclick=&quot;y", "a")),
            ("<me@example.org>", link("mailto:me@example.org", "me@example.org")),
        ] {
            assert_eq!(to_html(source), expected);
        }
    }
}
