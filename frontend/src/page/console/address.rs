//! The console's pages, as the fragment of the address names them.
// gloo-history would replace a sign-in link's `#code=` with `#/` unread, and leptos_router routes by path.

use js_sys::decode_uri_component;
use leptos::prelude::*;
use r2a_shared::api::Role;

use crate::page::location::encoded;
use crate::page::owner::Owner;

/// A page of the console.
#[derive(Clone, PartialEq)]
pub enum Address {
    Home,
    New,
    Project(String, Tab),
}

/// A tab of a project's page.
#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Overview,
    Texts,
    Browse,
    Find,
    Preview,
    Annotators,
    Disagreements,
    Live,
    Review,
    Train,
    Use,
    Figures,
    Settings,
}

impl Tab {
    /// Every tab with its title, in the enum's order. The title in lower case is its name in an address.
    pub const ALL: [(Self, &str); 13] = [
        (Self::Overview, "Overview"),
        (Self::Texts, "Texts"),
        (Self::Browse, "Browse"),
        (Self::Find, "Find"),
        (Self::Preview, "Preview"),
        (Self::Annotators, "Workers"),
        (Self::Disagreements, "Disagreements"),
        (Self::Live, "Live"),
        (Self::Review, "Review"),
        (Self::Train, "Train"),
        (Self::Use, "Use"),
        (Self::Figures, "Figures"),
        (Self::Settings, "Settings"),
    ];

    /// The least role that is shown it.
    pub fn role(self) -> Role {
        match self {
            Self::Overview | Self::Browse | Self::Disagreements | Self::Live | Self::Use | Self::Figures => {
                Role::Viewer
            }
            Self::Find | Self::Review => Role::Reviewer,
            Self::Texts | Self::Preview | Self::Annotators | Self::Train | Self::Settings => Role::Owner,
        }
    }

    /// Whether a first project does without it, so that the owner has it under More.
    pub fn is_extra(self) -> bool {
        matches!(self, Self::Find | Self::Live | Self::Review)
    }

    /// The address of this tab of a project.
    pub fn href(self, project: &str) -> String {
        format!("#/projects/{}/{}", encoded(project), Self::ALL[self as usize].1.to_lowercase())
    }

    /// Goes to this tab of a project.
    pub fn open(self, project: &str) {
        go(&self.href(project));
    }
}

/// Goes to the page with this fragment.
pub fn go(fragment: &str) {
    window().location().set_hash(fragment).expect("a fragment can be set");
}

impl Address {
    /// Reads the address. The owner's or a member's link signs them in, and then leaves the address bar and the history.
    pub fn read(owner: Owner) -> Self {
        let fragment = window().location().hash().unwrap_or_default();
        if ["#token=", "#code=", "#member="].iter().any(|start| fragment.starts_with(start)) {
            owner.sign_in(&fragment);
            window().location().replace("#/").expect("a fragment can be set");
        }
        match fragment.split('/').collect::<Vec<_>>()[..] {
            [_, "new"] => Self::New,
            [_, "projects", name, tab] => {
                let tab = Tab::ALL.into_iter().find(|(_, title)| title.eq_ignore_ascii_case(tab));
                let page = |name: js_sys::JsString| {
                    Self::Project(name.into(), tab.map_or(Tab::Overview, |tab| tab.0))
                };
                decode_uri_component(name).map_or(Self::Home, page)
            }
            _ => Self::Home,
        }
    }

    /// The open tab, or the overview outside a project.
    pub fn tab(&self) -> Tab {
        if let Self::Project(_, tab) = self { *tab } else { Tab::Overview }
    }

    /// The same address for every tab of one project.
    pub fn without_tab(self) -> Self {
        if let Self::Project(name, _) = self { Self::Project(name, Tab::Overview) } else { self }
    }
}
