(* The hypotheses of the theorem can all hold at once, with a conclusion that says something:
   Bradley-Terry's link, 10^15 subjects spread over [0, 1], and Bin(2, 1/2) meetings a pair.
   The numbers are round, not the best. *)

From Coq Require Import Reals Lra Lia Psatz List Bool.
From Coquelicot Require Import Hierarchy Derive AutoDerive.
From Chainproof Require Import Statement Sums Elementary Probability Consistency.
Import ListNotations.
Open Scope R_scope.

Definition bradley_terry : link := {|
  outcome := bool;
  outcomes := [true; false];
  opposite := negb;
  f won y := (if won then exp y else 1) / (1 + exp y);
|}.

Lemma bradley_terry_valid : valid bradley_terry.
Proof.
  split; simpl.
  - intros [|]; auto.
  - repeat constructor; simpl; intuition discriminate.
  - intros x y. pose proof (exp_pos y). destruct x; apply Rdiv_lt_0_compat; lra.
  - intro y. pose proof (exp_pos y). field. lra.
  - apply negb_involutive.
  - intros x y. pose proof (exp_pos y). rewrite exp_Ropp. destruct x; simpl; field; lra.
Qed.

Lemma first_derivative (won : bool) (y : R) :
  is_derive (fun y => ln (f bradley_terry won y)) y ((if won then 1 else - exp y) / (1 + exp y)).
Proof.
  pose proof (exp_pos y). pose proof (f_positive _ bradley_terry_valid won y).
  destruct won; simpl in *; (auto_derive; [repeat split; lra | field; lra]).
Qed.

Lemma g_formula (won : bool) y : g bradley_terry won y = (if won then 1 else - exp y) / (1 + exp y).
Proof. apply is_derive_unique, first_derivative. Qed.

Lemma second_derivative (won : bool) (y : R) :
  is_derive (g bradley_terry won) y (- (exp y / (1 + exp y) ^ 2)).
Proof.
  pose proof (exp_pos y). eapply is_derive_ext; [intro t; symmetry; apply g_formula |].
  destruct won; (auto_derive; [lra | field; lra]).
Qed.

Lemma g2_formula (won : bool) y : g2 bradley_terry won y = - (exp y / (1 + exp y) ^ 2).
Proof. apply is_derive_unique, second_derivative. Qed.

Lemma curvature_positive y : 0 < exp y / (1 + exp y) ^ 2.
Proof. pose proof (exp_pos y). apply Rdiv_lt_0_compat; nra. Qed.

Lemma bradley_terry_concave : strictly_log_concave bradley_terry.
Proof.
  split; intros x y.
  - eexists. apply first_derivative.
  - eexists. apply second_derivative.
  - rewrite g2_formula. pose proof (curvature_positive y). lra.
Qed.

Lemma exp_le_9 y : y <= 2 -> exp y <= 9.
Proof.
  intro Hy. apply Rle_trans with (exp (1 + 1)); [apply exp_monotone; lra |].
  rewrite exp_plus. pose proof exp_le_3. pose proof (exp_pos 1). nra.
Qed.

Lemma bradley_terry_constants : constants bradley_terry 1 1 (1 / 4) (9 / 100).
Proof.
  assert (Hsize : forall x y, Rabs (g2 bradley_terry x y) * (1 + exp y) ^ 2 = exp y).
  { intros x y. pose proof (exp_pos y). pose proof (curvature_positive y).
    rewrite g2_formula, Rabs_left; [field |]; lra. }
  split; try lra; intros x y Hy; pose proof (exp_pos y) as Hpos.
  - rewrite g_formula. unfold Rdiv. rewrite Rabs_mult, (Rabs_right (/ _)).
    + apply Rmult_le_reg_r with (1 + exp y); [lra |]. rewrite Rmult_assoc, Rinv_l by lra.
      rewrite Rmult_1_r. apply abs_le_iff. destruct x; lra.
    + left. apply Rinv_0_lt_compat. lra.
  - apply Rmult_le_reg_r with ((1 + exp y) ^ 2); [nra |]. rewrite Hsize.
    pose proof (pow2_ge_0 (1 - exp y)). lra.
  - apply Rmult_le_reg_r with ((1 + exp y) ^ 2); [nra |]. rewrite Hsize.
    apply abs_le_iff in Hy. pose proof (exp_le_9 y ltac:(lra)) as Hhigh.
    pose proof (exp_le_9 (- y) ltac:(lra)) as Hlow.
    assert (Hproduct : exp y * exp (- y) = 1) by now rewrite <- exp_plus, Rplus_opp_r, exp_0.
    assert (Hfloor : 1 / 9 <= exp y) by (clear - Hlow Hproduct Hpos; nra).
    clear - Hhigh Hfloor. nra.
Qed.

Lemma eps_is_small : 0 <= sqrt (ln (10 ^ 15) / (10 ^ 15 * (3 / 4))) <= 3 / 10 ^ 7.
Proof.
  assert (Hlog : ln (10 ^ 15) <= 60).
  { rewrite <- (ln_exp 60). apply ln_monotone; [lra |].
    replace (exp 60) with (exp 4 ^ 15) by (rewrite exp_power; f_equal; simpl; lra).
    apply pow_incr. replace (exp 4) with (exp 1 ^ 4) by (rewrite exp_power; f_equal; simpl; lra).
    split; [lra |]. apply Rle_trans with ((1 + 1) ^ 4); [lra |].
    apply pow_incr. split; [lra | apply exp_ineq1_le]. }
  split; [apply sqrt_pos |]. rewrite <- (sqrt_pow2 (3 / 10 ^ 7)) by lra. apply sqrt_le_1_alt. lra.
Qed.

Lemma r_is_small : 0 <= ln (10 ^ 15) / ln (10 ^ 15 * (3 / 4)) <= 3 / 2.
Proof.
  assert (HlnD : 0 < ln (10 ^ 15 * (3 / 4))) by (apply ln_positive; lra).
  assert (HlnN : 0 < ln (10 ^ 15)) by (apply ln_positive; lra).
  assert (Hpowers : ln ((10 ^ 15) ^ 2) <= ln ((10 ^ 15 * (3 / 4)) ^ 3)) by (apply ln_monotone; lra).
  rewrite (ln_pow (10 ^ 15)), (ln_pow (_ * _)) in Hpowers by lra. simpl INR in Hpowers.
  split; [left; now apply Rdiv_lt_0_compat |].
  apply (Rmult_le_reg_r _ _ _ HlnD). unfold Rdiv at 1. rewrite Rmult_assoc, Rinv_l; lra.
Qed.

Theorem witness :
  exists n, INR n = 10 ^ 15 /\
  let u i := INR i / 10 ^ 15 in
  1 - 6 / 10 ^ 45
  <= probability bradley_terry n 2 (1 / 2) u (estimate_within bradley_terry n u (1 / 9)).
Proof.
  assert (exists n, INR n = 10 ^ 15) as [n Hn].
  { exists (10 ^ 15)%nat. rewrite pow_INR. f_equal. simpl. lra. }
  exists n. split; [exact Hn |]. intro u.
  assert (Hrange : forall i j, (i < n)%nat -> (j < n)%nat -> Rabs (u i - u j) <= 1).
  { intros i j Hi Hj. apply lt_INR in Hi, Hj. pose proof (pos_INR i). pose proof (pos_INR j).
    apply abs_le_iff. unfold u. lra. }
  pose proof (consistency_holds _ _ _ _ _ bradley_terry_valid bradley_terry_concave
                bradley_terry_constants n 2%nat (1 / 2) u ltac:(lia) ltac:(lra) Hrange) as Htheorem.
  replace (1 - (1 - 1 / 2) ^ 2) with (3 / 4) in Htheorem by lra.
  replace (INR 2) with 2 in Htheorem by reflexivity. rewrite Hn in Htheorem. cbv zeta in Htheorem.
  pose proof eps_is_small as Heps. pose proof r_is_small as Hr.
  set (eps := sqrt _) in *. set (r := ln _ / ln _) in *.
  assert (HK : IZR (Int_part (2 * r)) <= 3) by (destruct (base_Int_part (2 * r)); lra).
  set (K := IZR (Int_part _)) in *. set (dK := 40 * _ * K * _) in *.
  assert (HdK : 2 * dK <= 1 / 9) by (unfold dK; clear - HK Heps; nra).
  specialize (Htheorem ltac:(lra) ltac:(clear - Hr Heps; nra) ltac:(lra)).
  eapply Rle_trans; [| eapply Rle_trans; [exact Htheorem |]]; [lra |].
  apply expectation_le; [exact bradley_terry_valid | lra |]. intros games _. apply indicator_le.
  intros (uhat & Hmaximiser & Hunique & Hclose). exists uhat. repeat split; try assumption.
  intros i j Hi Hj. specialize (Hclose i j Hi Hj). lra.
Qed.
