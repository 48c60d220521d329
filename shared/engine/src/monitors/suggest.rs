//! From a pasted URL to a monitor that is ready to be made.

use schemars::JsonSchema;
use serde::Serialize;
use watchbell_domain::defaults;
use watchbell_domain::id::RequestId;
use watchbell_domain::interval::Interval;
use watchbell_domain::options::Options;
use watchbell_domain::rule::Rule;

use super::Preview;
use crate::calls::served_by;
use crate::ports::catalogue::{Detected, Pasted};
use crate::view::RuleView;
use crate::{Api, Called, Result, Session};

#[derive(Serialize, JsonSchema)]
pub struct Suggestion {
    name: String,
    interval: Interval,
    rules: Vec<RuleView>,
    #[serde(flatten)]
    pub preview: Preview,
}

impl Api {
    /// It is charged like a direct call of the target that it finds.
    pub async fn suggest(
        &self,
        session: &Session,
        id: &RequestId,
        pasted: Pasted,
        rules: Option<Vec<Rule>>,
        options: &Options,
    ) -> Result<Called<Suggestion>> {
        let (catalogue, caller) = (&self.runner.catalogue, session.account.caller());
        let (candidates, mut dearest) = (catalogue.candidates(pasted, &caller).await?, 0);
        for candidate in &candidates {
            dearest = dearest.max(catalogue.price(candidate).await?.max);
        }
        let Detected { target, answer, title } =
            self.fetch_inline(session, dearest, catalogue.detect(&candidates, &caller)).await?;
        let served = served_by(&answer)?;
        let rules = rules.unwrap_or_else(|| defaults::rules(&target, served, options));
        let preview = Preview::new(&target, catalogue.price(&target).await?, served, &rules, options);
        let suggestion = Suggestion {
            name: defaults::name(&target, title.as_deref().or(preview.record_title())),
            interval: defaults::interval(&target, served),
            rules: rules.iter().map(RuleView::from).collect(),
            preview,
        };
        self.charge_for(session, id, &target, answer, suggestion).await
    }
}
