(* Inequalities for exp, ln and powers that the standard library lacks. *)

From Coq Require Import Reals Lra Psatz.
Open Scope R_scope.

Lemma abs_le_iff x b : Rabs x <= b <-> - b <= x <= b.
Proof. unfold Rabs. destruct Rcase_abs; lra. Qed.

Lemma exp_monotone x y : x <= y -> exp x <= exp y.
Proof. intros [H | ->]; [left; now apply exp_increasing | lra]. Qed.

Lemma ln_monotone x y : 0 < x -> x <= y -> ln x <= ln y.
Proof. intros Hx [H | ->]; [left; now apply ln_increasing | lra]. Qed.

Lemma ln_positive x : 1 < x -> 0 < ln x.
Proof. intro. rewrite <- ln_1. apply ln_increasing; lra. Qed.

Lemma exp_power x k : exp x ^ k = exp (INR k * x).
Proof. rewrite <- Rpower_pow by apply exp_pos. unfold Rpower. now rewrite ln_exp. Qed.

Lemma exp_le_inverse_power x N k : 0 < N -> x <= - INR k * ln N -> exp x <= / N ^ k.
Proof.
  intros HN Hx. rewrite <- (exp_ln N HN), exp_power, <- exp_Ropp. apply exp_monotone. lra.
Qed.

(* From exp (x/2) <= 1 / (1 - x/2). *)
Lemma exp_le_quadratic x : x <= 1 / 3 -> exp x <= 1 + x + x ^ 2.
Proof.
  intro Hx. pose proof (exp_pos (x / 2)) as Hpos.
  assert (Hhalf : 0 <= exp (x / 2) * (1 - x / 2) <= 1).
  { split; [nra |]. rewrite <- exp_0 at 2. replace 0 with (x / 2 + - (x / 2)) by lra.
    rewrite exp_plus. apply Rmult_le_compat_l; [lra | apply exp_ineq1_le]. }
  assert (Hslack : 0 <= x ^ 2 * (1 - 3 * x + x ^ 2)) by (apply Rmult_le_pos; nra).
  replace (exp x) with (exp (x / 2) * exp (x / 2)) by (rewrite <- exp_plus; f_equal; lra).
  apply Rmult_le_reg_r with ((1 - x / 2) ^ 2); [nra |].
  assert ((exp (x / 2) * (1 - x / 2)) ^ 2 <= 1) by (clear - Hhalf; nra). lra.
Qed.

Lemma power_in_unit x k : 0 <= x <= 1 -> 0 <= x ^ k <= 1.
Proof. intro. induction k; simpl; nra. Qed.

(* Bonferroni's bound on the chance of a success in s trials. *)
Lemma some_success P s :
  0 <= P <= 1 -> INR s * P * (1 - (INR s - 1) * P / 2) <= 1 - (1 - P) ^ s.
Proof.
  intro HP. enough (1 - INR s * P <= (1 - P) ^ s <= 1 - INR s * P * (1 - (INR s - 1) * P / 2))
    by lra.
  induction s as [| s [Hlow Hhigh]]; [simpl; lra |].
  rewrite S_INR. simpl. pose proof (pos_INR s). split; nra.
Qed.

(* The chance of no success in 1/P trials is at most 1/e. *)
Lemma no_success P s : 0 <= P <= 1 -> 1 <= INR s * P -> (1 - P) ^ s <= 2 / 5.
Proof.
  intros HP Hs.
  assert (He : (1 + 1 / 8) ^ 8 <= exp 1).
  { replace (exp 1) with (exp (1 / 8) ^ 8) by (rewrite exp_power; f_equal; simpl; lra).
    apply pow_incr. split; [lra | apply exp_ineq1_le]. }
  apply Rle_trans with (exp (- P) ^ s); [apply pow_incr; split; [lra | apply exp_ineq1_le] |].
  rewrite exp_power. apply Rle_trans with (exp (- (1))); [apply exp_monotone; lra |].
  rewrite exp_Ropp. replace (2 / 5) with (/ (5 / 2)) by lra. apply Rinv_le_contravar; lra.
Qed.
