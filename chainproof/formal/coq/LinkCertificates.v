(* From computations on a link's formulas to the hypotheses of the theorem. *)

From Coq Require Import Reals List Lra Bool.
From Coquelicot Require Import Hierarchy Continuity Derive ElemFct.
From Chainproof Require Import Statement LinkFormulas LinkIntervals LinkAlgebra LinkGaps LinkFacts.
Import ListNotations.
Open Scope R_scope.

(* What is claimed of one outcome. Nothing here is trusted. *)
Record claims := {
  (* The chance of this outcome or of one listed before it. *)
  so_far : formula;
  (* g and -g2. *)
  score : formula;
  curvature : formula;
}.

Record certificate (F : link) := {
  density : outcome F -> formula;
  claimed : outcome F -> claims;
  (* Where a formula may have no value, and what l'Hopital's rule needs for each. *)
  gaps : list formula;
  chains : list (formula * quotients);
  bits : positive;
  atoms : list formula;
  known : knowledge;
  known_sound : sound atoms known;
}.
Arguments density {F}.
Arguments claimed {F}.
Arguments gaps {F}.
Arguments chains {F}.
Arguments bits {F}.
Arguments known {F}.

(* The steps are checked once, when a defined certificate is first used in a computation. *)
Definition certified F density claimed gaps chains bits steps : certificate F :=
  Build_certificate F density claimed gaps chains bits _ _ (shown_by_sound (bits + 8) steps).

Section Link.
Variables (F : link) (c : certificate F).

Definition describes : Prop :=
  (forall x, In x (outcomes F))
  /\ forall x y, f F x y = (if gaps c then value else extension) (density c x) y.

Let each := fun check => forallb check (outcomes F).
Let away := Except (gaps c).
Let equal := same (known c) away.
Let chain e : quotients := match recalled (chains c) e with Some found => found | None => [] end.
Let has_limits e test := at_gaps (bits c) (known c) (gaps c) e (chain e) (fun _ => test).
Let stays e := throughout (bits c) (known c) (gaps c) e (chain e).
Let is_positive e := has_sign true (looked_up (known c) away e) && has_limits e (all_signed true).

Definition check_positive := each (fun x => is_positive (density c x)).

Definition check_symmetric :=
  each (fun x => equal (density c x) (mirrored (density c (opposite F x)))).

Fixpoint adds_up (before : formula) (rest : list (outcome F)) : bool :=
  match rest with
  | [] => equal before (Number 1)
  | x :: rest =>
      let total := so_far (claimed c x) in
      equal (Add before (density c x)) total && adds_up total rest
  end.

Definition check_normalised := adds_up (Number 0) (outcomes F).

Definition check_concave := each (fun x =>
  let (_, score, curvature) := claimed c x in
  equal (Mul score (density c x)) (slope (density c x))
  && equal (Opp curvature) (slope score)
  && has_limits score (fun _ => true) && is_positive curvature).

(* g falls, so it is extreme at the ends of a range. *)
Definition check_score (M C2 : formula) : bool :=
  has_sign true (sign_on (bits c) (point (bits c) (Number 0)) C2) &&
  let small := all_between (bits c) (Opp C2) C2 in
  each (fun x =>
    let at_end y := stays (score (claimed c x)) small (point (bits c) y) in
    at_end (Opp M) && at_end M).

(* By symmetry it is enough to take y <= 0. Outcomes often share their curvature. *)
Definition check_curvature (M C3 C4 : formula) : bool :=
  has_sign true (sign_on (bits c) (point (bits c) (Number 0)) C4) &&
  let range := between (bits c) (Opp (Add M (Number 1))) (Number 0) in
  forallb (fun e => stays e (all_between (bits c) C4 C3) range)
    (nodup formula_eq_dec (map (fun x => curvature (claimed c x)) (outcomes F))).

Hypothesis description : describes.
Let truth := known_sound F c.

Lemma for_each check x : forallb check (outcomes F) = true -> check x = true.
Proof. intros H. apply (proj1 (forallb_forall _ _) H), description. Qed.

Lemma same_value a b y : apart (gaps c) y -> equal a b = true -> value a y = value b y.
Proof. intros Hy. apply (same_correct _ _ _ (truth y) away Hy). Qed.

Lemma positive_formula e : is_positive e = true ->
  (forall y, apart (gaps c) y -> regular e y)
  /\ extends (gaps c) (extension e) e /\ forall y, 0 < extension e y.
Proof.
  intros [A%has_sign_correct B]%andb_prop.
  assert (R := fun y Hy => looked_up_regular _ _ _ (truth y) away Hy _ _ A).
  split; [exact R | split; [exact (extension_extends _ _ _ truth _ _ _ R _ B) | intros y]].
  destruct (gap_or_apart (gaps c) y) as [Hy | (a & listed & ->)].
  - rewrite (extension_apart _ _ R y Hy). exact (looked_up_correct _ _ _ (truth y) away Hy _ _ A).
  - destruct (at_gaps_correct _ _ _ truth _ _ _ _ a B listed) as (_ & found & H & L).
    exact (all_signed_correct true _ _ H L).
Qed.

Hypothesis positivity : check_positive = true.
Let density_facts x := positive_formula _ (for_each _ x positivity).

Lemma f_value x y : f F x y = extension (density c x) y.
Proof.
  rewrite (proj2 description). destruct (density_facts x) as (_ & [_ E] & _).
  revert E. generalize (gaps c). intros [|] E; trivial. symmetry. apply E, everywhere.
Qed.

Lemma f_extends x : extends (gaps c) (f F x) (density c x).
Proof.
  destruct (density_facts x) as (_ & [C E] & _). split; intros y.
  - apply (continuity_pt_ext (extension (density c x))); auto using f_value.
  - rewrite f_value. apply E.
Qed.

Theorem positive_by_check x y : 0 < f F x y.
Proof. rewrite f_value. apply density_facts. Qed.

Theorem symmetric_by_check :
  check_symmetric = true -> forall x y, f F x y = f F (opposite F x) (- y).
Proof.
  intros H x y. apply (agree_by_continuity _ (fun y => f F _ (- y))); [apply f_extends | |].
  - apply (continuity_comp Ropp), f_extends. reg.
  - generalize (filter_and _ _ (apart_nearby (gaps c) y) (apart_nearby (map Opp (gaps c)) y)).
    apply filter_imp. intros z [A B]. rewrite !(proj2 (f_extends _)), <- value_mirrored; trivial.
    + now apply same_value, (for_each _ x H).
    + intros a listed%(in_map Opp)%B. simpl in listed. lra.
Qed.

Theorem normalised_by_check :
  check_normalised = true -> forall y, sum (outcomes F) (fun x => f F x y) = 1.
Proof.
  intros H y. apply (agree_by_continuity (fun y => sum _ (fun x => f F x y)) (fun _ => 1)); [|reg|].
  { generalize (outcomes F). induction l; simpl; [reg|].
    apply (continuity_plus (f F a)); [apply f_extends | trivial]. }
  apply (filter_imp (apart (gaps c))), apart_nearby. intros z Hz.
  rewrite <- (Rplus_0_l (sum _ _)). change 0 with (value (Number 0) z).
  revert H. unfold check_normalised. generalize (Number 0), (outcomes F).
  intros before rest. revert before.
  induction rest as [|x rest IH]; cbn [adds_up sum]; intros before.
  - intros H%(same_value _ _ z Hz). simpl in H. lra.
  - intros [H%(same_value _ _ z Hz) later%IH]%andb_prop. simpl in H.
    rewrite (proj2 (f_extends x) z Hz). lra.
Qed.

Hypothesis concavity : check_concave = true.

Lemma derivatives x (s := score (claimed c x)) (v := curvature (claimed c x)) :
  (forall y, is_derive (fun y => ln (f F x y)) y (extension s y))
  /\ (forall y, is_derive (extension s) y (- extension v y))
  /\ (forall y, apart (gaps c) y -> regular s y) /\ is_positive v = true.
Proof.
  pose proof (for_each _ x concavity) as H. cbv beta in H. destruct (claimed c x).
  apply andb_prop in H as [[[A B]%andb_prop limits]%andb_prop C].
  assert (R := fun y Hy => proj1 (same_regular _ _ _ (truth y) away Hy _ _ A)).
  assert (S := extension_extends _ _ _ truth _ s _ R _ limits).
  destruct (f_extends x) as [Cf Ef], (positive_formula _ C) as (_ & [Cv Ev] & _).
  split; [|split]; auto.
  - apply (extends_derive (gaps c) _ _ (Ln (density c x)) s); [split | exact S |]; intros y.
    + apply (continuity_pt_comp (f F x) ln), derivable_continuous_pt; [apply Cf|].
      eexists. apply derivable_pt_lim_ln, positive_by_check.
    + intros Hy. now rewrite Ef.
    + intros Hy. pose proof (positive_by_check x y) as P. rewrite Ef in P by trivial.
      apply (derive_as _ _ (value (slope (density c x)) y * / value (density c x) y)).
      * apply (is_derive_comp ln (value (density c x)));
          [now apply is_derive_ln | now apply slope_correct, density_facts].
      * rewrite <- (same_value _ _ y Hy A). cbn [value]. unfold s. simpl. field. lra.
  - apply (extends_derive (gaps c) _ (fun y => - extension v y) s (Opp v)); [exact S | split |].
    + now apply continuity_opp.
    + intros y Hy. simpl. f_equal. now apply Ev.
    + intros y Hy. eapply derive_as; [apply slope_correct, R, Hy|].
      symmetry. now apply same_value.
Qed.

Let first_derivative x := proj1 (derivatives x).
Let second_derivative x := proj1 (proj2 (derivatives x)).
Let curvature_facts x := positive_formula _ (proj2 (proj2 (proj2 (derivatives x)))).
Let curvature_positive x := proj2 (proj2 (curvature_facts x)).

Lemma g_value x y : g F x y = extension (score (claimed c x)) y.
Proof. apply is_derive_unique, first_derivative. Qed.

Lemma g_derivative x y : is_derive (g F x) y (- extension (curvature (claimed c x)) y).
Proof. eapply is_derive_ext; [intros z; symmetry; apply g_value | apply second_derivative]. Qed.

Lemma g2_value x y : g2 F x y = - extension (curvature (claimed c x)) y.
Proof. apply is_derive_unique, g_derivative. Qed.

Theorem concave_by_check : strictly_log_concave F.
Proof.
  split; intros x y.
  - exact (ex_intro _ _ (first_derivative x y)).
  - exact (ex_intro _ _ (g_derivative x y)).
  - rewrite g2_value. apply Ropp_lt_gt_0_contravar, curvature_positive.
Qed.

Lemma g_falls x a b : a <= b -> g F x b <= g F x a.
Proof.
  intros H. destruct (mean_value _ _ a b (g_derivative x) H) as (y & _ & E).
  pose proof (curvature_positive x y). nra.
Qed.

Hypothesis symmetry : forall x y, f F x y = f F (opposite F x) (- y).

Lemma derive_reflected (h : R -> R) (y l : R) :
  is_derive h (- y) l -> is_derive (fun y => h (- y)) y (- l).
Proof.
  intros H. eapply derive_as.
  - apply (is_derive_comp h Ropp); [exact H | apply (is_derive_opp (fun z : R => z)), is_derive_id].
  - cbn. ring.
Qed.

Lemma g_symmetric x y : g F x y = - g F (opposite F x) (- y).
Proof.
  apply is_derive_unique, (is_derive_ext (fun z => ln (f F (opposite F x) (- z)))).
  { intros z. now rewrite <- symmetry. }
  rewrite g_value. apply (derive_reflected (fun z => ln (f F _ z))), first_derivative.
Qed.

Lemma g2_symmetric x y : g2 F x y = g2 F (opposite F x) (- y).
Proof.
  apply is_derive_unique, (is_derive_ext (fun z => - g F (opposite F x) (- z))).
  { intros z. now rewrite <- g_symmetric. }
  rewrite <- (Ropp_involutive (g2 _ _ _)), g2_value.
  apply (is_derive_opp (fun z => g F _ (- z))), derive_reflected, g_derivative.
Qed.

Theorem constants_by_check M C2 C3 C4 :
  check_score M C2 = true -> check_curvature M C3 C4 = true ->
  constants F (value M 0) (value C2 0) (value C3 0) (value C4 0).
Proof.
  intros [P2%has_sign_correct H2]%andb_prop [P4%has_sign_correct H4]%andb_prop.
  assert (half : forall x y, - (value M 0 + 1) <= y <= 0 -> value C4 0 < - g2 F x y < value C3 0).
  { intros x y Hy. rewrite g2_value, Ropp_involutive. rewrite forallb_forall in H4.
    eapply (throughout_correct _ _ _ truth _ _ _ (proj1 (curvature_facts x)) (fun v => _ < v < _));
      [apply all_between_correct | apply H4 | now apply inside_between].
    apply nodup_In, (in_map (fun x => curvature (claimed c x))), description. }
  assert (whole : forall x y, Rabs y <= value M 0 + 1 -> value C4 0 < Rabs (g2 F x y) < value C3 0).
  { intros x y Hy%Rcomplements.Rabs_le_between. rewrite Rabs_left by apply concave_by_check.
    destruct (Rle_lt_dec y 0); [|rewrite g2_symmetric]; apply half; lra. }
  split; try (intros x y Hy; left; now apply whole).
  - exact (sign_on_correct _ _ _ _ _ P2 (inside_point _ (Number 0))).
  - exact (sign_on_correct _ _ _ _ _ P4 (inside_point _ (Number 0))).
  - intros x y [A%(g_falls x) B%(g_falls x)]%Rcomplements.Rabs_le_between.
    apply (for_each _ x), andb_prop in H2 as [U L].
    eapply (throughout_correct _ _ _ truth) with (P := fun v => _ < v < _) in U, L;
      try apply all_between_correct; try apply inside_point; try apply derivatives.
    cbn [value] in U, L. rewrite <- g_value in U, L. apply Rabs_le. lra.
Qed.

End Link.

(* Proves that a check gives [true]. The kernel runs it once, at [Qed]. *)
Ltac run_check := vm_cast_no_check (eq_refl true).
