//! Presenter mode, the link, and saving a slide.

use leptos::html::{Input, Section};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlDocument;

use super::lesson::Lesson;
use super::snapshot::Snapshot;
use crate::page::browser::save_as;
use crate::page::user_action::UserAction;

/// The header's buttons. `stage` is the slide that they save.
#[component]
pub fn Tools(stage: NodeRef<Section>) -> impl IntoView {
    let lesson = expect_context::<Lesson>();
    let user_action = UserAction::default();
    let link_box = NodeRef::<Input>::new();
    Effect::new(move |_| {
        document()
            .document_element()
            .map(|page| page.toggle_attribute_with_force("data-presenting", lesson.presenting.get()).is_ok())
    });
    Effect::new(move || {
        lesson.slide.track();
        user_action.clear();
    });
    // The clipboard's own API needs HTTPS, which a classroom's server may lack.
    let copy = move |event: leptos::ev::MouseEvent| {
        let Some(link_box) = link_box.get_untracked() else { return };
        link_box.set_value(&lesson.link());
        let _ = link_box.focus();
        link_box.select();
        let copied = document().unchecked_into::<HtmlDocument>().exec_command("copy") == Ok(true);
        let _ = event_target::<web_sys::HtmlElement>(&event).focus();
        user_action.run(async move {
            Ok(if copied { "Link copied." } else { "Copy the link from the address bar." }.into())
        });
    };
    let save = move |ending: &'static str| {
        move |_| {
            let Some(stage) = stage.get_untracked() else { return };
            let name = format!("r2a-{}.{ending}", lesson.slide.get_untracked().about().name);
            user_action.run(async move {
                let saved = async {
                    let snapshot = Snapshot::of(&stage)?;
                    save_as(&if ending == "png" { snapshot.png().await? } else { snapshot.svg()? }, &name)
                };
                saved
                    .await
                    .map(|()| String::new())
                    .map_err(|_| "this browser could not draw the slide".into())
            });
        }
    };
    view! {
        <div class="controls tools">
            <button aria-pressed=move || lesson.presenting.get().to_string() on:click=move |_| *lesson.presenting.write() ^= true>"Present"</button>
            <button on:click=copy>"Copy link"</button>
            <button aria-label="Save as SVG" on:click=save("svg")>"SVG"</button>
            <button aria-label="Save as PNG" on:click=save("png")>"PNG"</button>
            <input class="clipboard" aria-label="Link" readonly tabindex="-1" node_ref=link_box />
            <div class="toast">{user_action.view()}</div>
        </div>
    }
}
