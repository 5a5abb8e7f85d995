//! The HTML report: the matrix, and a section for each case. All text is escaped by `maud`.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::matrix::{Cell, Finding, Matrix, Row};

/// The page may load nothing from anywhere.
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// `details` has an entry for each case, which is `None` if it could not be read.
pub fn page(matrix: &Matrix, details: &[Option<Markup>]) -> String {
    let shown_first = matrix.cases.iter().position(|row| !row.passes()).unwrap_or(0);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "Heaviside: " (matrix.tally()) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                nav { (overview(matrix)) }
                main {
                    @for (number, (row, details)) in matrix.cases.iter().zip(details).enumerate() {
                        section #{ "case-" (number) } .shown[number == shown_first] {
                            (verdicts(row))
                            @if let Some(details) = details { (details) }
                        }
                    }
                }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string()
}

fn overview(matrix: &Matrix) -> Markup {
    html! {
        h1 { (matrix.tally()) }
        .controls {
            input #filter type="search" placeholder="Filter by name, subject or fallback" aria-label="Filter";
            label { input #failing type="checkbox"; " Only failing" }
            output #count {}
        }
        table #matrix {
            thead { tr {
                th { "case" }
                @for column in &matrix.profiles { th title=[&column.device] { span { (column.name) } } }
            } }
            tbody {
                @for (number, row) in matrix.cases.iter().enumerate() {
                    @let fallbacks = Vec::from_iter(row.results.iter().flat_map(|cell| cell.fallbacks.iter().map(String::as_str)));
                    tr .failing[!row.passes()] data-words={ (row.about) " " (fallbacks.join(" ")) } {
                        th { a href={ "#case-" (number) } { (breakable(&row.case)) } }
                        @for cell in &row.results { td { (badge(cell)) } }
                    }
                }
            }
        }
        dl {
            @for column in &matrix.profiles {
                dt { (column.name) } dd { (column.device.as_deref().unwrap_or("no device")) }
            }
        }
    }
}

/// A path that wraps between its words.
fn breakable(path: &str) -> Markup {
    html! { @for word in path.split_inclusive(['/', '_']) { (word) wbr; } }
}

fn badge(cell: &Cell) -> Markup {
    html! { span .verdict .(cell.verdict.name()) { (cell.verdict.name()) } }
}

fn verdicts(row: &Row) -> Markup {
    html! {
        h2 { (row.case) }
        p .quiet { (row.about) }
        .findings {
            @for cell in &row.results {
                @if let Some(error) = &cell.error { div { b { (cell.profile) } p .error { (error) } } }
                @for finding in &cell.findings { div { b { (cell.profile) } (first_values(finding)) } }
            }
        }
        table .columns {
            tr { td {} @for cell in &row.results { th { (cell.profile) br; (badge(cell)) } } }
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
