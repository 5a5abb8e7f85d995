//! What a row of the matrix says, for the page.

use maud::{Markup, html};

use super::matrix::{Cell, Finding, Row, Verdict};

pub fn badge(verdict: Verdict) -> Markup {
    html! { span .verdict .(verdict.name()) title=(verdict.meaning()) { (verdict.name()) } }
}

/// Each error and each finding once, under all the profiles that have it.
pub fn findings(row: &Row) -> Markup {
    html! {
        .findings {
            @for (error, cells) in grouped(row, |cell| &cell.error) {
                div { (names(&cells)) p .error { (error) } }
            }
            @for (finding, cells) in grouped(row, |cell| &cell.findings) {
                div { (names(&cells)) (first_values(finding)) }
            }
        }
    }
}

fn grouped<'a, T: PartialEq + 'a, Items: IntoIterator<Item = &'a T>>(
    row: &'a Row,
    items: impl Fn(&'a Cell) -> Items,
) -> Vec<(&'a T, Vec<&'a Cell>)> {
    let mut groups: Vec<(&T, Vec<&Cell>)> = Vec::new();
    for cell in &row.results {
        for item in items(cell) {
            match groups.iter_mut().find(|(other, _)| *other == item) {
                Some((_, cells)) => cells.push(cell),
                None => groups.push((item, vec![cell])),
            }
        }
    }
    groups
}

fn names(cells: &[&Cell]) -> Markup {
    html! { b { (Vec::from_iter(cells.iter().map(|cell| cell.profile.as_str())).join(", ")) } }
}

fn first_values(finding: &Finding) -> Markup {
    let headline = finding.message.split(';').next().unwrap_or_default();
    html! {
        span .quiet { " against " (finding.against) }
        p { (headline) }
        @if !finding.first.is_empty() {
            table .values {
                tr { th { "at" } th { "is" } th { "want" } }
                @for value in &finding.first {
                    tr { td { (value.place) } td .error { (value.got) } td { (value.want) } }
                }
            }
        }
    }
}

/// A column for each profile, with its verdict and how it was translated.
pub fn profiles(row: &Row) -> Markup {
    html! {
        h3 { "Profiles" }
        table .columns {
            tr { td {} @for cell in &row.results { th { (cell.profile) " " (badge(cell.verdict)) } } }
            tr {
                th { "fallbacks" }
                @for cell in &row.results { td { (list(&cell.fallbacks)) } }
            }
            @if row.results.iter().any(|cell| !cell.approximations.is_empty()) {
                tr {
                    th { "approximated" }
                    @for cell in &row.results { td { (list(&cell.approximations)) } }
                }
            }
        }
    }
}

fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> Markup {
    html! { ul { @for item in items { li { (item) } } } }
}
