(* The three events, and the chance that each fails. *)

From Coq Require Import Reals Lra Lia Psatz List Classical.
From Chainproof Require Import Statement Sums Elementary Regime Graph Chain.
From Chainproof Require Import Derivatives Fixtures Likelihood Probability.
Import ListNotations.
Open Scope R_scope.

(** * What is independent of what *)

Lemma played_ignores {F} A pair earlier x later :
  ~ A pair -> @played F A (earlier ++ (pair, x) :: later) <-> @played F A (earlier ++ later).
Proof.
  intro HA. split; intros (game & Hgame & Hin); exists game; rewrite in_app_iff in *; simpl in *.
  - destruct Hgame as [| [<- |]]; tauto.
  - tauto.
Qed.

Lemma star_separate {F} i (X : nat -> list (game F) -> R) :
  (forall j pair, ~ joins i j pair -> ignores (X j) pair) -> separate X.
Proof.
  intros H pair j k Hne. destruct (classic (joins i j pair)) as [Hjoins |]; [right | auto].
  apply H. unfold joins in *. intuition congruence.
Qed.

Lemma reach_as_played {F} (games : list (game F)) U j :
  reach (met games) U j <-> In j U \/ played (fun pair => exists i, In i U /\ joins i j pair) games.
Proof. unfold reach, met, played. firstorder. Qed.

Lemma reach_separate F U :
  separate (fun j (games : list (game F)) => indicator (reach (met games) U j)).
Proof.
  set (matters j pair := ~ In j U /\ exists i, In i U /\ joins i j pair).
  assert (Hignores : forall j pair, ~ matters j pair ->
            ignores (fun games : list (game F) => indicator (reach (met games) U j)) pair).
  { intros j pair Hj earlier x later. apply indicator_iff. rewrite !reach_as_played.
    destruct (classic (In j U)); [tauto |]. rewrite played_ignores; unfold matters in Hj; tauto. }
  intros pair j k Hne. destruct (classic (matters j pair)) as [Hj |]; [right | auto].
  apply Hignores. destruct Hj as (Hj & i & Hi & Hij). intros (Hk & l & Hl & Hlk).
  destruct Hij as [-> | ->], Hlk as [[= -> ->] | [= -> ->]]; tauto.
Qed.

Section Events.
Variables (F : link) (n T : nat) (p : R) (u : nat -> R) (eps r kappa : R) (K : nat).
Let P := 1 - (1 - p) ^ T.
Hypothesis Hvalid : valid F.
Hypothesis Hp : 0 <= p <= 1.
Hypothesis Hregime : regime (INR n) P eps r kappa K.

Notation V := (subjects n).
Notation E := (expectation F p u (fixtures n T)).
Notation fails := (failure F p u (fixtures n T)).

Lemma chance_met i j : E (fun games => indicator (met games i j)) <= P.
Proof.
  pose proof (count_joins n T i j) as Hcount. unfold met.
  cases (i <> j /\ i < n /\ j < n)%nat as Hij.
  - rewrite (chance_played F p u Hvalid Hp _ _ T) by lra. apply Rle_refl.
  - rewrite (chance_played F p u Hvalid Hp _ _ 0) by (simpl; lra). destruct Hregime. simpl. lra.
Qed.

Lemma square_of_indicator A :
  E (fun games => indicator (A games) ^ 2) = E (fun games => indicator (A games)).
Proof. apply expectation_eq. intro games. truth_table. Qed.

(* The union over the subjects, for a tail bound of n^-6. *)
Lemma for_every_subject A :
  (forall i, In i V -> fails (A i) <= exp (- 6 * ln (INR n))) ->
  fails (fun games => forall i, In i V -> A i games) <= / INR n ^ 5.
Proof.
  intro H. pose proof (N_large _ _ _ _ _ _ Hregime) as HN.
  replace (/ INR n ^ 5) with (size V * / INR n ^ 6) by (rewrite size_subjects; field; lra).
  apply failure_forall; auto. intros i Hi. eapply Rle_trans; [exact (H i Hi) |].
  apply exp_le_inverse_power; simpl; lra.
Qed.

(** * The degrees *)

Theorem degrees_event : fails (fun games => degrees_bounded V (met games) P eps) <= / INR n ^ 5.
Proof.
  apply for_every_subject. intros i _. destruct Hregime as [_ _ _ _ Heps Hsquare _ _ _ _ _].
  eapply Rle_trans; [| eapply Rle_trans].
  2: apply (tail_bound F p u Hvalid Hp (fixtures n T) V (fun j games => indicator (met games i j))
              (2 * eps) ((2 * eps + 4 * eps ^ 2) * P) (2 * eps * ((1 + 5 * eps) * (size V * P)))).
  - apply failure_weaken; auto. intros games _ H. left. apply Rmult_lt_reg_l in H; [exact H | lra].
  - apply subjects_distinct.
  - apply (star_separate i). intros j pair H earlier x later.
    now apply indicator_iff, played_ignores.
  - intros j games _. truth_table.
  - intros j _. rewrite square_of_indicator. pose proof (chance_met i j) as Hmet.
    apply (Rmult_le_compat_l (2 * eps + 4 * eps ^ 2)) in Hmet; [lra | clear - Heps; nra].
  - apply exp_monotone. rewrite size_subjects. lra.
Qed.

(** * The scores *)

Section Scores.
Variables M C2 C3 C4 : R.
Hypothesis Hconcave : strictly_log_concave F.
Hypothesis Hconstants : constants F M C2 C3 C4.
Hypothesis Hrange : forall i j, (i < n)%nat -> (j < n)%nat -> Rabs (u i - u j) <= M.
Hypothesis HT : 1 <= INR T.

Lemma pull_has_mean_zero i j : E (fun games => pull F u games i j 0) = 0.
Proof.
  apply centred_sum; [exact Hvalid |]. intros a b. simpl. rewrite Ropp_0, Rplus_0_r.
  rewrite (sum_eq _ _ (fun x => (indicator ((a, b) = (i, j)) - indicator ((a, b) = (j, i)))
                                * (f F x (u a - u b) * g F x (u a - u b)))) by (intros; ring).
  rewrite sum_scale, g_has_mean_zero by assumption. ring.
Qed.

Lemma pull_variance i j : E (fun games => pull F u games i j 0 ^ 2) <= (INR T * C2) ^ 2 * P.
Proof.
  eapply Rle_trans; [| apply Rmult_le_compat_l; [apply pow2_ge_0 | apply (chance_met i j)]].
  rewrite <- expectation_scale. apply expectation_le; auto. intros games Hgames.
  eapply Rle_trans; [apply pow_maj_Rabs, (pull_bounded F u n T games Hgames M C2 C3 C4); auto |].
  truth_table.
Qed.

(* Either tail, according to the sign of s. *)
Lemma score_tail i s :
  Rabs s * (INR T * C2) = 2 * eps ->
  fails (fun games => s * sum V (fun j => pull F u games i j 0) < 10 * eps ^ 2 * (INR n * P))
  <= exp (- 6 * ln (INR n)).
Proof.
  intro Hs. destruct Hregime as [_ _ _ _ Heps Hsquare _ _ _ _ _]. eapply Rle_trans.
  - apply (tail_bound F p u Hvalid Hp _ V (fun j games => pull F u games i j 0) s
             ((2 * eps) ^ 2 * P)).
    + apply subjects_distinct.
    + apply (star_separate i). intros j [a b] Hapart earlier x later. unfold pull, joins in *.
      rewrite !sum_app. simpl. rewrite !indicator_false by tauto. lra.
    + intros j games Hgames. eapply Rle_trans; [apply Rle_abs | rewrite Rabs_mult].
      eapply Rle_trans; [apply Rmult_le_compat_l; [apply Rabs_pos |] |].
      * apply (pull_bounded F u n T games Hgames M C2 C3 C4); auto.
      * truth_table.
    + intros j _. rewrite pull_has_mean_zero, <- Hs, <- (pow2_abs s).
      pose proof (Rmult_le_compat_l _ _ _ (pow2_ge_0 (Rabs s)) (pull_variance i j)). lra.
  - apply exp_monotone. rewrite size_subjects. lra.
Qed.

Theorem scores_event :
  fails (fun games => scores_small V P C4 (12 * eps * (INR T * C2) / C4) (pull F u games))
  <= / INR n ^ 5 + / INR n ^ 5.
Proof.
  pose proof (eps_range _ _ _ _ _ _ Hregime) as Heps.
  pose proof (C2_positive _ _ _ _ _ Hconstants) as HC2.
  pose proof (C4_positive _ _ _ _ _ Hconstants) as HC4.
  set (s := 2 * eps / (INR T * C2)).
  assert (Hs : 0 < s) by (apply Rdiv_lt_0_compat; [lra | clear - HT HC2; nra]).
  assert (Hscale : Rabs s * (INR T * C2) = 2 * eps)
    by (rewrite Rabs_right by lra; unfold s; field; lra).
  eapply Rle_trans; [| apply (failure_and F p u Hvalid Hp); apply for_every_subject; intros i _].
  2: apply (score_tail i s Hscale).
  2: apply (score_tail i (- s)); now rewrite Rabs_Ropp.
  apply failure_weaken; auto. intros games _ [Hupper Hlower] i Hi.
  specialize (Hupper i Hi). specialize (Hlower i Hi). cbv beta in *.
  set (bound := C4 * _ * _).
  assert (s * bound = 10 * eps ^ 2 * (INR n * P))
    by (unfold s, bound; rewrite size_subjects; field; lra).
  apply abs_le_iff. split; apply Rmult_le_reg_l with s; lra.
Qed.

End Scores.

(** * The expansion of every set *)

Lemma chance_reached U j :
  incl U V -> NoDup U -> In j V ->
  1 - (1 - P) ^ length U <= E (fun games => indicator (reach (met games) U j)).
Proof.
  intros Hincl HU Hj. apply in_subjects in Hj.
  replace (1 - P) with ((1 - p) ^ T) by (unfold P; lra). rewrite <- pow_mult.
  destruct (classic (In j U)) as [Hinside | Houtside].
  - rewrite (expectation_eq _ _ _ _ _ (fun _ => 1)), expectation_const; [| exact Hvalid |].
    + pose proof (power_in_unit (1 - p) (T * length U)). lra.
    + intro games. apply indicator_true. now left.
  - rewrite <- (chance_played F p u Hvalid Hp _ _ _ (count_star n T U j HU Hincl Hj Houtside)).
    apply expectation_le; auto. intros games _. apply indicator_le. rewrite reach_as_played. auto.
Qed.

(* This makes the tail bound for a set of s subjects at most n^-(s + 4). *)
Lemma reach_is_large s :
  1 <= INR s -> (INR s - 1) * P < 1 -> (INR s + 4) * P <= 25 / 4 * (1 - (1 - P) ^ s).
Proof.
  intros Hs Hsmall. pose proof (P_range _ _ _ _ _ _ Hregime) as HP.
  destruct (le_lt_dec 2 s) as [Hmany | Hone].
  - apply le_INR in Hmany. simpl in Hmany. pose proof (some_success P s ltac:(lra)) as Hsuccess.
    assert (HsP : 2 * P <= INR s * P) by (clear - Hmany HP; nra).
    assert (INR s * P / 2 <= INR s * P * (1 - (INR s - 1) * P / 2)) by (clear - HsP HP Hsmall; nra).
    lra.
  - apply (INR_le 1) in Hs. replace s with 1%nat by lia. simpl. lra.
Qed.

Lemma one_set_expands U :
  incl U V -> NoDup U -> 1 <= size U -> (size U - 1) * P < 1 ->
  fails (fun games => (1 - 5 * eps) * (1 - (1 - P) ^ length U) * size V
                      < count V (reach (met games) U))
  <= / INR n ^ (length U + 4).
Proof.
  intros Hincl HU Hone Hsmall. pose proof (reach_is_large _ Hone Hsmall) as Hlarge.
  destruct Hregime as [_ HN _ _ Heps Hsquare _ _ _ _ _].
  set (m := 1 - (1 - P) ^ length U) in *. set (s := - 5 / 2 * eps).
  eapply Rle_trans; [| eapply Rle_trans].
  2: apply (tail_bound F p u Hvalid Hp (fixtures n T) V
              (fun j games => indicator (reach (met games) U j))
              s ((s + s ^ 2) * m) (s * ((1 - 5 * eps) * m * size V))).
  - apply failure_weaken; auto. intros games _ H.
    apply Rmult_lt_reg_l with (- s); unfold s, count in *; lra.
  - apply subjects_distinct.
  - apply reach_separate.
  - intros j games _. unfold s. truth_table.
  - intros j Hj. rewrite square_of_indicator. pose proof (chance_reached U j Hincl HU Hj) as Hm.
    apply (Rmult_le_compat_l (- (s + s ^ 2))) in Hm; [fold m in Hm; lra |].
    unfold s. clear - Heps. nra.
  - apply exp_le_inverse_power; [lra |]. rewrite size_subjects, plus_INR, <- Hsquare.
    apply (Rmult_le_compat_l (eps ^ 2 * INR n)) in Hlarge; [unfold s; simpl INR; lra |].
    apply Rmult_le_pos; [apply pow2_ge_0 | lra].
Qed.

Theorem expansion_event : fails (fun games => expands V (met games) P eps) <= / INR n ^ 3.
Proof.
  pose proof (N_large _ _ _ _ _ _ Hregime) as HN.
  apply Rle_trans with (fails (fun games => forall s, In s (seq 1 n) ->
    forall U, incl U V -> length U = s -> NoDup U /\ 1 <= size U /\ (size U - 1) * P < 1 ->
    (1 - 5 * eps) * (1 - (1 - P) ^ length U) * size V < count V (reach (met games) U))).
  { apply failure_weaken; auto. intros games _ H U Hincl HU Hone Hsmall.
    apply (H (length U)); auto. apply in_seq. apply (INR_le 1) in Hone.
    apply (NoDup_incl_length HU) in Hincl. unfold subjects in Hincl.
    rewrite seq_length in Hincl. lia. }
  replace (/ INR n ^ 3) with (size (seq 1 n) * / INR n ^ 4) by (rewrite size_seq; field; lra).
  apply failure_forall; auto. intros s _.
  replace (/ INR n ^ 4) with (size V ^ s * / INR n ^ (s + 4))
    by (rewrite size_subjects, pow_add; field; split; [| apply pow_nonzero]; lra).
  apply failure_forall_lists; auto. intros U Hincl <-. apply failure_given; auto.
  - left. apply Rinv_0_lt_compat, pow_lt. lra.
  - intros (HU & Hone & Hsmall). now apply one_set_expands.
Qed.

End Events.
