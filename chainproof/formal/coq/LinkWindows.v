(* Prekopa's theorem: the chance of a moving window is strictly log-concave if the density is.

   That spares a link with thresholds the long formulas of its middle outcomes. *)

From Coq Require Import Reals Lra.
From Coquelicot Require Import Hierarchy Derive.
From Chainproof Require Import LinkFormulas LinkTails.
Open Scope R_scope.

Section Window.
Variables (F p p' p'' : R -> R) (a b : R).
Hypotheses (density : forall y, is_derive F y (p y)) (first : forall y, is_derive p y (p' y)).
Hypotheses (second : forall y, is_derive p' y (p'' y)) (positive : forall y, 0 < p y).
Hypotheses (concave : forall y, 0 < p' y * p' y - p y * p'' y) (ordered : a < b).

Let score y := p' y / p y.

Lemma score_falls u v : u < v -> score v - score u < 0.
Proof.
  intros H. apply (monotone score (fun y => (p'' y * p y - p' y * p' y) / p y ^ 2) v false);
    [intros y | intros y _ | lra]; specialize (positive y).
  - apply is_derive_div; trivial. lra.
  - apply Rcomplements.Rlt_div_l; [|specialize (concave y)]; nra.
Qed.

Lemma mean_score s : exists c, a < c < b /\
  p b - p a - s * (F b - F a) = (score c - s) * (p c * (b - a)).
Proof.
  destruct (MVT_cor2 (fun y => p y - s * F y) (fun y => p' y - s * p y) a b) as (c & E & H).
  - exact ordered.
  - intros y _. apply is_derive_Reals, (is_derive_minus p (fun y => s * F y)); trivial.
    now apply is_derive_scal.
  - exists c. split; trivial. transitivity ((p' c - s * p c) * (b - a)); [lra|].
    unfold score. field. apply Rgt_not_eq, positive.
Qed.

Theorem window_concave : 0 < (p b - p a) * (p b - p a) - (F b - F a) * (p' b - p' a).
Proof.
  pose proof (positive a). pose proof (positive b).
  replace (_ - _) with (p b * (p b - p a - score b * (F b - F a))
    + p a * - (p b - p a - score a * (F b - F a))) by (unfold score; field; lra).
  destruct (mean_score (score b)) as (c & Hc & ->), (mean_score (score a)) as (d & Hd & ->).
  pose proof (score_falls c b (proj2 Hc)). pose proof (score_falls a d (proj1 Hd)).
  rewrite Ropp_mult_distr_l.
  apply Rplus_lt_0_compat; repeat apply Rmult_lt_0_compat; trivial; lra.
Qed.

End Window.

(* The change in e from y + a to y + b. *)
Definition across (a b e : formula) := Sub (compose e (Add Y b)) (compose e (Add Y a)).

(* -(log h)'' h^2, given h, h' and h''. *)
Definition bend (h h' h'' : formula) := Sub (Mul h' h') (Mul h h'').
