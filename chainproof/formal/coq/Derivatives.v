(* All the calculus: what the assumptions on f say about g. *)

From Coq Require Import Reals Lra Psatz List.
From Coquelicot Require Import Hierarchy Derive.
From Chainproof Require Import Statement Sums Elementary Overlap.
Open Scope R_scope.

Lemma mean_value (h : R -> R) a b :
  (forall y, ex_derive h y) -> a < b -> exists c, h b - h a = Derive h c * (b - a) /\ a < c < b.
Proof.
  intros Hh Hab. apply MVT_cor2; [exact Hab |].
  intros c _. apply is_derive_Reals, Derive_correct, Hh.
Qed.

Section Derivatives.
Variable F : link.
Hypothesis Hvalid : valid F.
Hypothesis Hconcave : strictly_log_concave F.

Lemma f_derivative x y : derivable_pt_lim (f F x) y (f F x y * g F x y).
Proof.
  apply is_derive_Reals, (is_derive_ext (fun t => exp (ln (f F x t)))).
  { intro t. apply exp_ln, Hvalid. }
  apply is_derive_Reals, (derivable_pt_lim_comp (fun t => ln (f F x t)) exp).
  - apply is_derive_Reals, Derive_correct, (g_exists F Hconcave).
  - rewrite <- (exp_ln (f F x y)) at 2 by apply Hvalid. apply derivable_pt_lim_exp.
Qed.

(* Differentiate Assumption 1. *)
Lemma g_has_mean_zero y : sum (outcomes F) (fun x => f F x y * g F x y) = 0.
Proof.
  apply (uniqueness_limite (fun t => sum (outcomes F) (fun x => f F x t)) y).
  - induction (outcomes F) as [| x l IH]; simpl; [apply derivable_pt_lim_const |].
    apply (derivable_pt_lim_plus (f F x)); [apply f_derivative | exact IH].
  - apply is_derive_Reals, (is_derive_ext (fun _ => 1)); [intro t; symmetry; apply Hvalid |].
    apply is_derive_Reals, derivable_pt_lim_const.
Qed.

Lemma g_continuous x : continuity (g F x).
Proof. intro y. apply derivable_continuous_pt, ex_derive_Reals_0, (g2_exists F Hconcave). Qed.

Lemma g_decreasing x a b : a < b -> g F x b < g F x a.
Proof.
  intro Hab.
  destruct (mean_value (g F x) a b (g2_exists F Hconcave x) Hab) as (c & Hc & _).
  pose proof (g2_negative F Hconcave x c) as Hnegative. unfold g2 in Hnegative. nra.
Qed.

Lemma below_tangent x y y' : y' <> y -> ln (f F x y') < ln (f F x y) + g F x y * (y' - y).
Proof.
  intro Hne.
  assert (Hmean : forall a b, a < b ->
            exists c, ln (f F x b) - ln (f F x a) = g F x c * (b - a) /\ a < c < b).
  { intros a b. exact (mean_value _ a b (g_exists F Hconcave x)). }
  destruct (Rdichotomy _ _ Hne) as [Hside | Hside].
  - destruct (Hmean y' y Hside) as (c & Hc & _ & Hcy). apply (g_decreasing x) in Hcy. nra.
  - destruct (Hmean y y' Hside) as (c & Hc & Hyc & _). apply (g_decreasing x) in Hyc. nra.
Qed.

Variables M C2 C3 C4 : R.
Hypothesis Hconstants : constants F M C2 C3 C4.

Lemma g_falls x y : Rabs y <= M -> falls C4 C3 (fun t => g F x (y + t)).
Proof.
  intro Hy. apply abs_le_iff in Hy. split.
  - intros a b [Hab | ->]; [left; apply g_decreasing |]; lra.
  - intros a b Ha [Hab | ->] Hb; [| lra].
    destruct (mean_value (g F x) (y + a) (y + b) (g2_exists F Hconcave x))
      as (c & Hc & Hbetween); [lra |].
    assert (Hwindow : Rabs c <= M + 1) by (apply abs_le_iff; lra).
    assert (Hrate : C4 <= Rabs (g2 F x c) <= C3) 
      by (destruct Hconstants; auto).
    rewrite Rabs_left in Hrate by apply (g2_negative F Hconcave). unfold g2 in Hrate. nra.
Qed.

Lemma C4_le_C3 : 0 <= M -> C4 <= C3.
Proof.
  intro HM. pose proof (f_normalised F Hvalid 0) as Hsum.
  destruct (outcomes F) as [| x rest]; [simpl in Hsum; lra |].
  assert (Rabs 0 <= M + 1) by (rewrite Rabs_R0; lra).
  apply Rle_trans with (Rabs (g2 F x 0)); destruct Hconstants; auto.
Qed.

End Derivatives.
