(* From the games to the score equations, and from a solution of those back to the maximiser.
   All the games of a pair are taken together, which is where C2 and C3 gain their factor T. *)

From Coq Require Import Reals Lra Lia Psatz List Classical.
From Chainproof Require Import Statement Sums Elementary Overlap Derivatives Fixtures.
Open Scope R_scope.

Lemma falls_sum {A} (l : list A) slow fast h :
  (forall a, In a l -> falls (slow a) (fast a) (h a)) ->
  falls (sum l slow) (sum l fast) (fun t => sum l (fun a => h a t)).
Proof.
  intro H. split; intros s t; intros.
  - apply sum_le. intros a Ha. now apply (H a Ha).
  - rewrite <- sum_minus, <- !sum_scale_r. split; apply sum_le; intros a Ha; now apply (H a Ha).
Qed.

Lemma falls_ext slow fast h k : falls slow fast h -> (forall t, h t = k t) -> falls slow fast k.
Proof. intros [Hmonotone Hrate] Heq. split; intros; rewrite <- !Heq; auto. Qed.

Lemma sum_at_pair n a b h :
  (a < n)%nat -> (b < n)%nat ->
  sum (subjects n) (fun i => sum (subjects n) (fun j => indicator ((a, b) = (i, j)) * h i j))
  = h a b.
Proof.
  rewrite <- !in_subjects. intros Ha Hb.
  rewrite (sum_single _ _ a), (sum_single _ _ b); auto using subjects_distinct.
  - rewrite indicator_true by reflexivity. lra.
  - intros j Hj. rewrite indicator_false by congruence. lra.
  - intros i Hi. apply sum_zero. intros j _. rewrite indicator_false by congruence. lra.
Qed.

Section Likelihood.
Variables (F : link) (u : nat -> R).

(* What one game adds to the score of i against j, when u_i - u_j is overestimated by t. *)
Definition game_pull (i j : nat) (t : R) (played : game F) : R :=
  let '(a, b, x) := played in
  indicator ((a, b) = (i, j)) * g F x (u a - u b + t)
  - indicator ((a, b) = (j, i)) * g F x (u a - u b + - t).

Definition pull (games : list (game F)) (i j : nat) (t : R) : R := sum games (game_pull i j t).

Lemma pull_antisymmetric games i j t : pull games i j t = - pull games j i (- t).
Proof.
  unfold pull. rewrite <- sum_opp. apply sum_eq. intros [[a b] x] _. simpl.
  rewrite Ropp_involutive. lra.
Qed.

Hypothesis Hconcave : strictly_log_concave F.

Lemma pull_continuous games i j : continuity (pull games i j).
Proof.
  unfold pull. induction games as [| [[a b] x] games IH]; simpl; [reg |].
  apply continuity_plus; [| exact IH].
  apply continuity_minus; apply continuity_scal, (continuity_comp _ (g F x));
    try (now apply g_continuous); reg.
Qed.

Variables (n T : nat) (games : list (game F)).
Hypothesis Hpossible : possible (fixtures n T) games.

Section Constants.
Variables M C2 C3 C4 : R.
Hypothesis Hconstants : constants F M C2 C3 C4.
Hypothesis Hrange : forall i j, (i < n)%nat -> (j < n)%nat -> Rabs (u i - u j) <= M.

Lemma game_pull_falls i j played :
  In played games ->
  falls (C4 * indicator (joins i j (fst played))) (C3 * indicator (joins i j (fst played)))
        (fun t => game_pull i j t played).
Proof.
  destruct played as [[a b] x]. intro Hgame. apply (game_in_order Hpossible) in Hgame.
  pose proof (g_falls F Hconcave M C2 C3 C4 Hconstants x _ (Hrange a b ltac:(lia) ltac:(lia)))
    as Hfalls.
  unfold joins. simpl. cases ((a, b) = (i, j)) as Hforward; cases ((a, b) = (j, i)) as Hbackward.
  - injection Hforward. injection Hbackward. lia.
  - rewrite indicator_true, !Rmult_1_r by tauto. apply (falls_ext _ _ _ _ Hfalls). intro. lra.
  - rewrite indicator_true, !Rmult_1_r by tauto. apply falls_mirror in Hfalls.
    apply (falls_ext _ _ _ _ Hfalls). intro. lra.
  - rewrite indicator_false by tauto. split; intros; lra.
Qed.

Lemma pull_curved : C4 <= C3 -> curved (subjects n) (met games) C4 (INR T * C3 / C4) (pull games).
Proof.
  intros HC i j _ _. pose proof (C4_positive _ _ _ _ _ Hconstants) as HC4.
  pose proof (meetings_range Hpossible i j) as Hmeetings. unfold count in Hmeetings.
  apply (falls_wider _ _ _ _ _ (falls_sum games _ _ _ (game_pull_falls i j))); rewrite sum_scale.
  - apply Rmult_le_compat_l; [lra | apply Hmeetings].
  - eapply Rle_trans; [apply Rmult_le_compat_l; [lra | apply Hmeetings] | right; field; lra].
Qed.

Lemma pull_bounded i j : Rabs (pull games i j 0) <= INR T * C2 * indicator (met games i j).
Proof.
  pose proof (C2_positive _ _ _ _ _ Hconstants) as HC2.
  apply Rle_trans with (C2 * count games (fun played => joins i j (fst played))).
  - eapply Rle_trans; [apply sum_abs |]. unfold count. rewrite <- sum_scale. apply sum_le.
    intros [[a b] x] Hgame. apply (game_in_order Hpossible) in Hgame.
    assert (Hg : Rabs (g F x (u a - u b)) <= C2) by (apply Hconstants, Hrange; lia).
    apply abs_le_iff in Hg. apply abs_le_iff. unfold joins. simpl.
    rewrite Ropp_0, Rplus_0_r. truth_table.
  - eapply Rle_trans; [apply Rmult_le_compat_l, (meetings_range Hpossible) |]; lra.
Qed.

End Constants.

Definition root (e : nat -> R) : Prop :=
  forall i, In i (subjects n) -> score (subjects n) (pull games) e i = 0.

(* At a root, the log-likelihood has slope zero in every direction d. *)
Lemma slope_vanishes e d :
  root e -> sum games (fun '(a, b, x) => g F x (u a - u b + (e a - e b)) * (d a - d b)) = 0.
Proof.
  intro Hroot. set (V := subjects n).
  transitivity (sum games (fun played =>
    sum V (fun i => sum V (fun j => d i * game_pull i j (e i - e j) played)))).
  - apply sum_eq. intros [[a b] x] Hgame. apply (game_in_order Hpossible) in Hgame.
    set (at_ i j := g F x (u a - u b + (e i - e j))).
    transitivity (d a * at_ a b - d b * at_ a b); [unfold at_; lra |].
    rewrite <- (sum_at_pair n a b (fun i j => d i * at_ i j)) by lia.
    rewrite <- (sum_at_pair n a b (fun j i => d i * at_ j i)) by lia.
    rewrite (sum_swap _ _ (fun j i => _ * (d i * at_ j i))), <- sum_minus.
    apply sum_eq. intros i _. rewrite <- sum_minus. apply sum_eq. intros j _.
    unfold at_. simpl. rewrite Ropp_minus_distr. lra.
  - rewrite sum_swap. apply sum_zero. intros i Hi. rewrite sum_swap.
    rewrite (sum_eq _ _ (fun j => d i * pull games i j (e i - e j))) by (intros; apply sum_scale).
    rewrite sum_scale. apply Rmult_eq_0_compat_l, Hroot, Hi.
Qed.

Section AtARoot.
Variable e : nat -> R.
Hypothesis Hroot : root e.
Let uhat (i : nat) : R := u i + e i.

(* How far the term of one game, at v, lies below its tangent at uhat. *)
Let shortfall (v : nat -> R) (played : game F) : R :=
  let '(a, b, x) := played in
  let y := uhat a - uhat b in
  ln (f F x y) + g F x y * (v a - v b - y) - ln (f F x (v a - v b)).

Lemma shortfall_nonneg v played : 0 <= shortfall v played.
Proof.
  destruct played as [[a b] x]. simpl.
  destruct (Req_dec (v a - v b) (uhat a - uhat b)) as [-> | Hne]; [lra |].
  apply (below_tangent F Hconcave x) in Hne. lra.
Qed.

Lemma likelihood_gap v :
  log_likelihood F games uhat - log_likelihood F games v = sum games (shortfall v).
Proof.
  rewrite <- (Rplus_0_r (_ - _)), <- (slope_vanishes e (fun i => v i - uhat i) Hroot).
  unfold log_likelihood. rewrite <- sum_minus, <- sum_plus. apply sum_eq. intros [[a b] x] _.
  simpl. replace (u a - u b + (e a - e b)) with (uhat a - uhat b) by (unfold uhat; lra). lra.
Qed.

Lemma root_is_maximiser : maximiser F games uhat.
Proof.
  intro v. pose proof (likelihood_gap v).
  enough (0 <= sum games (shortfall v)) by lra. apply sum_nonneg. intros. apply shortfall_nonneg.
Qed.

Lemma maximisers_agree_on_games v a b x :
  maximiser F games v -> In (a, b, x) games -> v a - v b = uhat a - uhat b.
Proof.
  intros Hv Hgame. apply NNPP. intro Hne. apply (below_tangent F Hconcave x) in Hne.
  apply (terms_vanish games (shortfall v)) in Hgame.
  - simpl in Hgame. lra.
  - intros. apply shortfall_nonneg.
  - rewrite <- likelihood_gap. specialize (Hv uhat). lra.
Qed.

(* So the whole line through uhat and another maximiser consists of roots. *)
Lemma line_of_roots v c : maximiser F games v -> root (fun i => e i + c * (v i - uhat i)).
Proof.
  intros Hv i Hi. rewrite <- (Hroot i Hi). apply sum_eq. intros j _.
  apply sum_eq. intros [[a b] x] Hgame. apply (maximisers_agree_on_games v) in Hgame; [| exact Hv].
  cases (joins i j (a, b)) as Hjoins.
  - f_equal. destruct Hjoins as [[= -> ->] | [= -> ->]]; nra.
  - unfold joins in Hjoins. simpl. rewrite !indicator_false by tauto. lra.
Qed.

(* A line of roots whose spans are bounded must be a line of shifts. This is why uniqueness needs
   no separate proof that the graph is connected. *)
Theorem estimate_from_root bound :
  (forall e', root e' -> forall i j, (i < n)%nat -> (j < n)%nat -> e' i - e' j <= bound) ->
  estimate_within F n u bound games.
Proof.
  intro Hspan. exists uhat. split; [exact root_is_maximiser | split].
  - intros v Hv. exists (v 0%nat - uhat 0%nat). intros i Hi. apply NNPP. intro Hne.
    set (gap := (v i - uhat i) - (v 0%nat - uhat 0%nat)).
    set (c := (bound + 1 - (e i - e 0%nat)) / gap).
    assert (Hc : c * gap = bound + 1 - (e i - e 0%nat)) by (unfold c, gap; field; lra).
    specialize (Hspan _ (line_of_roots v c Hv) i 0%nat Hi ltac:(lia)). unfold gap in Hc. lra.
  - intros i j Hi Hj. apply abs_le_iff. unfold uhat.
    pose proof (Hspan e Hroot i j Hi Hj). pose proof (Hspan e Hroot j i Hj Hi). lra.
Qed.

End AtARoot.
End Likelihood.
