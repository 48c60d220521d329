// The API's shapes, as far as the console reads them. This file is only checked, and never served.

/** A number with more digits than a double holds is kept as its text. */
type Exact = number | string;
type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>;
type Query = Record<string, string | number | boolean | null | undefined>;
type Tone = "good" | "warn" | "bad" | "idle";

/** `signal` is aborted when the user leaves the page. */
interface Visit {
  id: string;
  query: URLSearchParams;
  signal: AbortSignal;
}
interface Page {
  title: string;
  content: Child;
  shown?: () => void;
}
interface Batch<T> {
  items: T[];
  next: string | null | undefined;
}

interface Problem {
  type: string;
  message: string;
}
interface Rule {
  on: string;
  field?: string;
  op?: string;
  value?: any;
  since?: string;
  min_count?: number;
  remember_days?: number;
  contains?: string;
  matches?: string;
}
interface Options {
  ignore?: string[];
  rank?: boolean;
  max_items?: number;
  confirm?: number;
  cooldown?: string;
  alert_after_failures?: number;
}
interface Target {
  platform?: string;
  endpoint?: string;
  recipe?: string;
  params: Record<string, any>;
  url?: string;
}
interface Settings {
  name: string | null;
  interval: string;
  rules: Rule[];
  options?: Options;
}
interface Webhook {
  url: string;
  format?: string;
  secret?: string;
  disabled: boolean;
  consecutive_failures: number;
}
interface Monitor extends Settings {
  id: string;
  status: string;
  paused_reason: string | null;
  target: Target;
  webhook: Webhook | null;
  estimated_credits_per_run: number;
  estimated_monthly_credits: number;
  credits_spent: number;
  runs: number;
  next_run_at: string | null;
  last_run_at: string | null;
  created_at: string;
  notices: Problem[];
  recent: Recent;
}
interface Recent {
  health: string;
  failures: number;
  error: Problem | null;
  unchanged_since: string | null;
  metric: string | null;
  last_change: { seq: number; at: string; summary: string; more: number; alerted: boolean } | null;
  runs: { status: string; changes: number; value: Exact | null }[];
}
interface Field {
  path: string;
  type: string;
  example?: Exact | boolean;
}
interface Suggestion extends Settings {
  target: Target;
  is_list: boolean;
  count: number;
  fields: Field[];
  notices: Problem[];
  estimated_credits_per_run: number;
  items: { id: string; title: string | null; url: string | null; data: any }[];
}
interface Move {
  from: Exact;
  to: Exact;
}
interface Delta {
  added: string[];
  removed: string[];
  changed: { id: string; fields: Record<string, Move> }[];
  summary: { added: number; removed: number; changed: number };
  partial_platforms?: string[];
}
interface MatchedItem {
  id: string;
  title?: string;
  url?: string;
  field?: string;
  from?: any;
  to?: any;
  diff?: string;
}
interface MatchedRule {
  rule: Rule;
  items: MatchedItem[];
  count?: number;
}
interface Delivery {
  id: string;
  type: string;
  status: string;
  next_attempt_at: string | null;
  attempts: { attempt: number; at: string; status_code: number | null; error: string | null; ok: boolean }[];
}
interface Run {
  seq: number;
  trigger: string;
  status: string;
  started_at: string;
  credits_charged: number;
  delta: Delta | null;
  matched_rules: MatchedRule[];
  error: Problem | null;
  deliveries: Delivery[];
  suppressed?: boolean;
  abridged?: boolean;
  unconfirmed?: { runs: number; delta: Delta };
}
interface Chart {
  metric: string;
  item: string | null;
  agg: string | null;
  is_list: boolean;
  metrics: string[];
  items: string[];
  more_choices: boolean;
  first_seq: number;
  times: number[];
  values: (Exact | null)[];
  alerts: number[];
  failures: number[];
}
interface Backtest {
  runs_checked: number;
  totals: { fired: number; unknown: number };
  fired: { seq: number; at: string; matched_rules: MatchedRule[] }[];
  unknown: { rules: { reason: string }[] }[];
  noisy_fields: { field: string; runs: number; of: number }[];
}

interface Article {
  title: string;
  url: string;
  source: string;
  published_at: string;
}
interface Story {
  story_id: string;
  title: string;
  url: string;
  count: number;
  outlets: number;
  published_at: string;
}
interface Stories {
  stories: (Story & { match: Article })[];
  total: number;
  partial: boolean;
  coverage: string;
  notices?: Problem[];
}
interface Watch {
  id: string;
  label: string | null;
  query: Record<string, unknown>;
  interval_minutes: number;
  minimum_outlets: number;
  notify_on: string[];
  webhook_url: string | null;
  webhook_secret?: string;
  status: string;
  last_run_at: string | null;
  next_run_at: string;
  consecutive_incomplete: number;
  truncated?: boolean;
  notices?: Problem[];
}
interface WatchEvent {
  id: string;
  kind: string;
  recorded_at: string;
  story: Story;
  match: Article;
  previous_outlets?: number;
  delivery: { status: string; attempts: number; last_error: string | null; next_attempt_at: string | null };
}

interface UsageDay {
  date: string;
  requests: number;
  credits: number;
}
interface Account {
  id: string;
  name: string | null;
  credits_remaining: number | null;
  active_monitors: number;
  monitor_limit: number;
  watches: number;
  watch_limit: number;
  watch_floor_minutes: number;
  usage_by_day: UsageDay[];
  key: { credit_limit: number | null; credits_used: number; overage_credits: number };
}
interface LoggedRequest {
  at: string;
  endpoint: string;
  monitor_id: string | null;
  watch_id: string | null;
  credits_charged: number;
  cached: boolean;
  error_type: string | null;
}
