(* Checks that the definitions of Statement.v mean what their names say. The theorem does not use
   them: they guard against a valid proof of the wrong statement. *)

From Coq Require Import Reals Lra Lia List Classical.
From Chainproof Require Import Statement Sums Fixtures Probability.
Import ListNotations.
Open Scope R_scope.

Section Meaning.
Variables (F : link) (n T : nat) (p : R) (u : nat -> R).
Hypothesis Hvalid : valid F.
Hypothesis Hp : 0 <= p <= 1.

Notation Pr := (probability F n T p u).

Theorem probability_is_a_measure (A B : list (game F) -> Prop) :
  0 <= Pr A /\ Pr (fun _ => True) = 1
  /\ ((forall games, A games -> B games -> False) ->
      Pr (fun games => A games \/ B games) = Pr A + Pr B).
Proof.
  unfold probability. repeat split.
  - apply expectation_nonneg; auto. intro. apply indicator_range.
  - rewrite indicator_true by exact I. now apply expectation_const.
  - intro Hdisjoint. rewrite <- expectation_plus. apply expectation_eq. intro games.
    specialize (Hdisjoint games). truth_table.
Qed.

Lemma generating_function l (A : nat * nat -> Prop) t k :
  count l A = INR k ->
  expectation F p u l (fun games => exp (t * count games (fun game => A (fst game))))
  = (1 - p + p * exp t) ^ k.
Proof.
  revert k. induction l as [| [i j] l IH]; intros k Hk; simpl.
  { apply (INR_eq 0) in Hk as <-. unfold count. simpl. now rewrite Rmult_0_r, exp_0. }
  set (rest := expectation F p u l _) in *.
  rewrite (sum_eq _ _ (fun x => f F x (u i - u j) * (exp (t * indicator (A (i, j))) * rest))).
  2: { intros x _. f_equal. unfold rest. rewrite <- expectation_scale. apply expectation_eq.
       intro games. now rewrite <- exp_plus, <- Rmult_plus_distr_l. }
  rewrite sum_scale_r, (f_normalised F Hvalid).
  change (indicator (A (i, j)) + count l A = INR k) in Hk. cases (A (i, j)) as HA.
  - destruct k as [| k]; [pose proof (count_nonneg l A); simpl in Hk; lra |].
    rewrite S_INR in Hk. rewrite (IH k), Rmult_1_r by lra. simpl. ring.
  - rewrite (IH k), Rmult_0_r, exp_0 by lra. ring.
Qed.

(* The number of games between two subjects has the moment generating function of Bin(T, p). *)
Theorem meetings_are_binomial i j t :
  (i < j < n)%nat ->
  expectation F p u (fixtures n T)
    (fun games => exp (t * count games (fun game => joins i j (fst game))))
  = (1 - p + p * exp t) ^ T.
Proof.
  intro Hij. apply generating_function. rewrite count_joins, indicator_true by lia. lra.
Qed.

(* The event can fail: with no games every v is a maximiser. *)
Theorem no_estimate_without_games bound : (2 <= n)%nat -> ~ estimate_within F n u bound [].
Proof.
  intros Hn (uhat & _ & Hunique & _).
  destruct (Hunique (fun i => uhat i + INR i)) as [c Hc]; [intro; apply Rle_refl |].
  pose proof (Hc 0%nat ltac:(lia)) as Hfirst. pose proof (Hc 1%nat ltac:(lia)) as Hsecond.
  simpl in *. lra.
Qed.

End Meaning.
