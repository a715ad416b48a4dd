(* Each pair has T fixtures, and so at most T games. *)

From Coq Require Import Reals Lra Lia List Classical.
From Chainproof Require Import Statement Sums.
Open Scope R_scope.

Definition subjects (n : nat) : list nat := seq 0 n.

Lemma in_subjects n i : In i (subjects n) <-> (i < n)%nat.
Proof. unfold subjects. rewrite in_seq. lia. Qed.

Lemma subjects_distinct n : NoDup (subjects n).
Proof. apply seq_NoDup. Qed.

Lemma size_subjects n : size (subjects n) = INR n.
Proof. apply size_seq. Qed.

Definition joins (i j : nat) (pair : nat * nat) : Prop := pair = (i, j) \/ pair = (j, i).

(* Some game was played at a fixture in the set A. *)
Definition played {F} (A : nat * nat -> Prop) (games : list (game F)) : Prop :=
  exists game, In game games /\ A (fst game).

(* The comparison graph. *)
Definition met {F} (games : list (game F)) (i j : nat) : Prop := played (joins i j) games.

(* The games could have come from these fixtures. *)
Definition possible {F} (to_play : list (nat * nat)) (games : list (game F)) : Prop :=
  forall A, count games (fun game => A (fst game)) <= count to_play A.

Lemma in_fixtures n T i j : In (i, j) (fixtures n T) -> (i < j < n)%nat.
Proof.
  intro H. apply in_flat_map in H as (b & Hb & H). apply in_flat_map in H as (a & Ha & H).
  apply repeat_spec in H as [= -> ->]. apply in_seq in Ha, Hb. lia.
Qed.

Lemma count_ordered_pair n T i j :
  count (fixtures n T) (fun pair => pair = (i, j)) = INR T * indicator (i < j < n)%nat.
Proof.
  cases (i < j < n)%nat as Hij.
  - unfold count, fixtures. rewrite sum_flat_map, (sum_single _ _ j).
    + rewrite sum_flat_map, (sum_single _ _ i); [| apply seq_NoDup | apply in_seq; lia |].
      * now rewrite sum_repeat, indicator_true.
      * intros a Ha. rewrite sum_repeat, indicator_false by congruence. lra.
    + apply seq_NoDup.
    + apply in_seq. lia.
    + intros b Hb. rewrite sum_flat_map. apply sum_zero. intros a _.
      rewrite sum_repeat, indicator_false by congruence. lra.
  - rewrite count_none; [lra |]. intros pair Hpair ->. now apply in_fixtures in Hpair.
Qed.

Lemma count_joins n T i j :
  count (fixtures n T) (joins i j) = INR T * indicator (i <> j /\ i < n /\ j < n)%nat.
Proof.
  destruct (Nat.eq_dec i j) as [-> | Hne].
  - rewrite (count_iff _ _ (fun pair => pair = (j, j))) by (unfold joins; tauto).
    rewrite count_ordered_pair. f_equal. apply indicator_iff. lia.
  - unfold joins. rewrite count_disjoint by congruence.
    rewrite !count_ordered_pair, <- Rmult_plus_distr_l. f_equal. truth_table; lia.
Qed.

(* The fixtures between a set and a subject outside it. *)
Lemma count_star n T U j :
  NoDup U -> incl U (subjects n) -> (j < n)%nat -> ~ In j U ->
  count (fixtures n T) (fun pair => exists i, In i U /\ joins i j pair) = INR (T * length U).
Proof.
  intros HU Hincl Hj Houtside. rewrite mult_INR. fold (size U).
  induction HU as [| i U Hi HU IH].
  - rewrite size_nil, count_none; [lra |]. now intros pair _ (i & [] & _).
  - apply incl_cons_inv in Hincl as [Hin Hincl]. apply in_subjects in Hin. simpl in Houtside.
    rewrite (count_iff _ _ (fun pair => joins i j pair \/ exists k, In k U /\ joins k j pair)).
    + rewrite count_disjoint, count_joins, indicator_true, IH, size_cons; try tauto; [lra |].
      intros pair [-> | ->] (k & Hk & [H | H]); injection H; intros; subst; tauto.
    + intro pair. split.
      * intros (k & [<- | Hk] & Hjoins); eauto.
      * intros [Hjoins | (k & Hk & Hjoins)]; eauto with datatypes.
Qed.

Section Games.
Context {F : link} {n T : nat} {games : list (game F)}.
Hypothesis Hpossible : possible (fixtures n T) games.

Lemma game_in_order i j x : In (i, j, x) games -> (i < j < n)%nat.
Proof.
  intro Hgame. pose proof (Hpossible (fun pair => pair = (i, j))) as Hcount.
  apply (count_member _ (fun game => fst game = (i, j))) in Hgame; [| reflexivity].
  rewrite count_ordered_pair in Hcount. cases (i < j < n)%nat as H; [exact H |].
  unfold game in *. lra.
Qed.

Lemma meetings_range i j :
  indicator (met games i j) <= count games (fun game => joins i j (fst game))
  <= INR T * indicator (met games i j).
Proof.
  pose proof (pos_INR T). cases (met games i j) as Hmet.
  - split; [destruct Hmet as (game & Hgame & Hjoins); now apply (count_member _ _ game) |].
    eapply Rle_trans; [apply Hpossible |]. rewrite count_joins. truth_table.
  - rewrite count_none; [lra |]. intros game Hgame Hjoins. apply Hmet. now exists game.
Qed.

End Games.
