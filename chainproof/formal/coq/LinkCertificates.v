(* From computations on a link's formulas to the hypotheses of the theorem. *)

From Coq Require Import Reals List Lra Bool.
From Coquelicot Require Import Hierarchy Derive ElemFct.
From Chainproof Require Import Statement LinkFormulas LinkIntervals LinkAlgebra LinkFacts.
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
  bits : positive;
  atoms : list formula;
  known : knowledge;
  known_sound : sound atoms known;
}.
Arguments density {F}.
Arguments claimed {F}.
Arguments bits {F}.
Arguments known {F}.

(* The steps are checked once, when a defined certificate is first used in a computation. *)
Definition certified F density claimed bits steps : certificate F :=
  Build_certificate F density claimed bits _ _ (shown_by_sound (bits + 8) steps).

Section Link.
Variables (F : link) (c : certificate F).

Definition describes : Prop :=
  (forall x, In x (outcomes F)) /\ forall x y, f F x y = value (density c x) y.

Let each := fun check => forallb check (outcomes F).
Let is_positive e := has_sign true (looked_up (known c) Everywhere e).

Definition check_positive := each (fun x => is_positive (density c x)).

Definition check_symmetric :=
  each (fun x => same (known c) (density c x) (mirrored (density c (opposite F x)))).

Fixpoint adds_up (before : formula) (rest : list (outcome F)) : bool :=
  match rest with
  | [] => same (known c) before (Number 1)
  | x :: rest =>
      let total := so_far (claimed c x) in
      same (known c) (Add before (density c x)) total && adds_up total rest
  end.

Definition check_normalised := adds_up (Number 0) (outcomes F).

Definition check_concave := each (fun x =>
  let (_, score, curvature) := claimed c x in
  same (known c) (Mul score (density c x)) (slope (density c x))
  && same (known c) (Opp curvature) (slope score)
  && is_positive curvature).

(* g falls, so it is extreme at the ends of a range. *)
Definition check_score (M C2 : formula) : bool :=
  has_sign true (sign_on (bits c) (point (bits c) (Number 0)) C2) &&
  forallb (fun x =>
    let at_end y := enclosure (bits c) (score (claimed c x)) (point (bits c) y) in
    is_below (bits c) (at_end (Opp M)) (point (bits c) C2)
    && is_below (bits c) (point (bits c) (Opp C2)) (at_end M)) (outcomes F).

(* By symmetry it is enough to take y <= 0. Outcomes often share their curvature. *)
Definition check_curvature (M C3 C4 : formula) : bool :=
  has_sign true (sign_on (bits c) (point (bits c) (Number 0)) C4) &&
  forallb (fun e => stays_between (bits c) C4 C3 e (up_to_zero (bits c) (Opp (Add M (Number 1)))))
    (nodup formula_eq_dec (map (fun x => curvature (claimed c x)) (outcomes F))).

Hypothesis description : describes.
Let truth := known_sound F c.

Lemma f_value x y : f F x y = value (density c x) y.
Proof. apply description. Qed.

Lemma for_each check x : forallb check (outcomes F) = true -> check x = true.
Proof. intros H. apply (proj1 (forallb_forall _ _) H), description. Qed.

Lemma same_value a b y : same (known c) a b = true -> value a y = value b y.
Proof. apply (same_correct _ _ _ (truth y)). Qed.

Lemma positive_value e y : has_sign true (looked_up (known c) Everywhere e) = true -> 0 < value e y.
Proof. intros H%has_sign_correct. exact (looked_up_correct _ _ _ (truth y) _ _ _ H I). Qed.

Theorem positive_by_check : check_positive = true -> forall x y, 0 < f F x y.
Proof. intros H x y. rewrite f_value. apply positive_value, (for_each _ x H). Qed.

Theorem symmetric_by_check :
  check_symmetric = true -> forall x y, f F x y = f F (opposite F x) (- y).
Proof. intros H x y. rewrite !f_value, <- value_mirrored. apply same_value, (for_each _ x H). Qed.

Theorem normalised_by_check :
  check_normalised = true -> forall y, sum (outcomes F) (fun x => f F x y) = 1.
Proof.
  intros H y. rewrite <- (Rplus_0_l (sum _ _)). change 0 with (value (Number 0) y).
  revert H. unfold check_normalised. generalize (Number 0).
  induction (outcomes F) as [|x rest IH]; cbn [adds_up sum]; intros before.
  - intros H%(same_value _ _ y). simpl in H. lra.
  - intros [H%(same_value _ _ y) later%IH]%andb_prop. simpl in H. rewrite f_value. lra.
Qed.

Hypotheses (positivity : forall x y, 0 < f F x y) (concavity : check_concave = true).

Lemma derivatives x y :
  is_derive (fun y => ln (f F x y)) y (value (score (claimed c x)) y)
  /\ is_derive (value (score (claimed c x))) y (- value (curvature (claimed c x)) y)
  /\ 0 < value (curvature (claimed c x)) y.
Proof.
  pose proof (for_each _ x concavity) as H. cbv beta in H. destruct (claimed c x) as [t s v].
  apply andb_prop in H as [[A B]%andb_prop C]. cbn [score curvature].
  destruct (same_regular _ _ _ (truth y) _ _ A) as [Rs Rf].
  apply (same_value _ _ y) in A, B. pose proof (positivity x y) as P. rewrite f_value in P.
  split; [|split].
  - apply (is_derive_ext (value (Ln (density c x)))); [intros z; now rewrite f_value|].
    apply (derive_as _ _ (value (slope (density c x)) y * / value (density c x) y)).
    + apply (is_derive_comp ln (value (density c x)));
        [now apply is_derive_ln | now apply slope_correct].
    + rewrite <- A. cbn [value]. field. lra.
  - eapply derive_as; [now apply slope_correct | now rewrite <- B].
  - now apply positive_value.
Qed.

Let first_derivative x y := proj1 (derivatives x y).
Let second_derivative x y := proj1 (proj2 (derivatives x y)).
Let curvature_positive x y := proj2 (proj2 (derivatives x y)).

Lemma g_value x y : g F x y = value (score (claimed c x)) y.
Proof. apply is_derive_unique, first_derivative. Qed.

Lemma g_derivative x y : is_derive (g F x) y (- value (curvature (claimed c x)) y).
Proof. eapply is_derive_ext; [intros z; symmetry; apply g_value | apply second_derivative]. Qed.

Lemma g2_value x y : g2 F x y = - value (curvature (claimed c x)) y.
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
    eapply stays_between_correct; [apply H4 | now apply inside_up_to_zero].
    apply nodup_In, (in_map (fun x => curvature (claimed c x))), description. }
  assert (whole : forall x y, Rabs y <= value M 0 + 1 -> value C4 0 < Rabs (g2 F x y) < value C3 0).
  { intros x y Hy%Rcomplements.Rabs_le_between. rewrite Rabs_left by apply concave_by_check.
    destruct (Rle_lt_dec y 0); [|rewrite g2_symmetric]; apply half; lra. }
  split; try (intros x y Hy; left; now apply whole).
  - exact (sign_on_correct _ _ _ _ _ P2 (inside_point _ (Number 0))).
  - exact (sign_on_correct _ _ _ _ _ P4 (inside_point _ (Number 0))).
  - intros x y [A%(g_falls x) B%(g_falls x)]%Rcomplements.Rabs_le_between.
    apply (for_each _ x), andb_prop in H2 as [above below].
    pose proof (fun a =>
      enclosure_correct (bits c) (score (claimed c x)) _ _ (inside_point (bits c) a)) as at_end.
    pose proof (is_below_correct _ _ _ _ _ above (at_end _) (inside_point _ _)) as U.
    pose proof (is_below_correct _ _ _ _ _ below (inside_point _ _) (at_end _)) as L.
    cbn [value] in U, L. rewrite <- g_value in U, L. apply Rabs_le. lra.
Qed.

End Link.

(* Proves that a check gives [true]. The kernel runs it once, at [Qed]. *)
Ltac run_check := vm_cast_no_check (eq_refl true).
