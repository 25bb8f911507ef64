import { get, post, saved } from "../api.js";
import { h } from "../dom.js";
import { ago, area, badge, button, dialog, empty, field, heading, meta, prose } from "../parts.js";

export default async function review() {
  const proposals = await get("review");
  return [
    heading(
      "Review",
      "What memhooks is unsure of. Nothing here counts until you accept it, and what you reject does not come back.",
    ),
    proposals.length
      ? h("ul.panel.rows", proposals.map(row))
      : empty(
          "review",
          "Nothing to review",
          "Inferred rules, contradictions and doubtful merges wait here.",
        ),
  ];
}

function row({ id, kind, text, reason, at }) {
  async function accept(body) {
    const request = post(`review/${id}/accept`, body);
    await saved(request, (await request).done);
  }
  const edit = () =>
    dialog({
      title: "Edit, then accept",
      content: field("Text", area("text", text, 4, true)),
      action: "Accept",
      submit: accept,
    });
  return h(
    "li",
    h(
      "div.grow",
      meta(badge(kind, "accent"), ago(at)),
      h("p.text.proposed", prose(text)),
      h("p.muted", prose(reason)),
    ),
    h(
      "div.actions",
      button("Accept", "check", () => accept({})),
      button("Edit", "edit", edit),
      button("Reject", "cross", () => saved(post(`review/${id}/reject`), "Rejected.")),
    ),
  );
}
