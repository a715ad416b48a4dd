(* The rules of expectation and probability for the games: linearity, the union bound,
   independence, and a tail bound of Bernstein's kind. Nothing is taken as known. *)

From Coq Require Import Reals Lra Lia Psatz List Classical.
From Chainproof Require Import Statement Sums Elementary Fixtures.
Import ListNotations.
Open Scope R_scope.

(* X does not depend on what happens at the fixtures of this pair. *)
Definition ignores {F} (X : list (game F) -> R) (pair : nat * nat) : Prop :=
  forall earlier x later, X (earlier ++ (pair, x) :: later) = X (earlier ++ later).

(* No fixture matters to two of the X_j, so they are independent. *)
Definition separate {F} (X : nat -> list (game F) -> R) : Prop :=
  forall pair j k, j <> k -> ignores (X j) pair \/ ignores (X k) pair.

Section Probability.
Variables (F : link) (p : R) (u : nat -> R).
Hypothesis Hvalid : valid F.
Hypothesis Hp : 0 <= p <= 1.

Notation E := (expectation F p u).
Implicit Types (l : list (nat * nat)) (A B : list (game F) -> Prop).

(** * Expectation *)

Lemma expectation_eq l X Y : (forall games, X games = Y games) -> E l X = E l Y.
Proof.
  revert X Y. induction l as [| [i j] l IH]; intros X Y H; simpl; [apply H |].
  rewrite (IH X Y H). do 2 f_equal. apply sum_eq. intros x _. f_equal. auto.
Qed.

Lemma expectation_le l X Y :
  (forall games, possible l games -> X games <= Y games) -> E l X <= E l Y.
Proof.
  revert X Y. induction l as [| [i j] l IH]; intros X Y H; simpl.
  { apply H. intro A. apply Rle_refl. }
  apply Rplus_le_compat; (apply Rmult_le_compat_l; [lra |]).
  - apply IH. intros games Hgames. apply H. intro A. specialize (Hgames A).
    unfold count in *. simpl. pose proof (indicator_range (A (i, j))). lra.
  - apply sum_le. intros x _. apply Rmult_le_compat_l; [left; apply Hvalid |].
    apply IH. intros games Hgames. apply H. intro A. apply Rplus_le_compat_l, Hgames.
Qed.

Lemma expectation_const l c : E l (fun _ => c) = c.
Proof.
  induction l as [| [i j] l IH]; simpl; [reflexivity |].
  rewrite IH, sum_scale_r, (f_normalised F Hvalid). lra.
Qed.

Lemma expectation_plus l X Y : E l (fun games => X games + Y games) = E l X + E l Y.
Proof.
  revert X Y. induction l as [| [i j] l IH]; intros X Y; simpl; [reflexivity |].
  erewrite sum_eq by (intros; rewrite IH; apply Rmult_plus_distr_l). rewrite IH, sum_plus. lra.
Qed.

Lemma expectation_scale l c X : E l (fun games => c * X games) = c * E l X.
Proof.
  revert X. induction l as [| [i j] l IH]; intro X; simpl; [reflexivity |].
  erewrite sum_eq by (intros; rewrite IH, (Rmult_comm c), <- Rmult_assoc; reflexivity).
  rewrite IH, sum_scale_r. lra.
Qed.

Lemma expectation_nonneg l X : (forall games, 0 <= X games) -> 0 <= E l X.
Proof. intro H. rewrite <- (expectation_const l 0). apply expectation_le. auto. Qed.

Lemma expectation_complement l A :
  E l (fun games => indicator (A games)) = 1 - E l (fun games => indicator (~ A games)).
Proof.
  enough (E l (fun games => indicator (A games) + indicator (~ A games)) = 1) as H
    by (rewrite expectation_plus in H; lra).
  rewrite <- (expectation_const l 1). apply expectation_eq. intro games. truth_table.
Qed.

Lemma centred_sum l (h : game F -> R) :
  (forall i j, sum (outcomes F) (fun x => f F x (u i - u j) * h (i, j, x)) = 0) ->
  E l (fun games => sum games h) = 0.
Proof.
  intro Hcentred. induction l as [| [i j] l IH]; simpl; [reflexivity |].
  erewrite (sum_eq (outcomes F)).
  - rewrite IH, (Hcentred i j). lra.
  - intros x _. cbv beta. rewrite expectation_plus, expectation_const, IH. lra.
Qed.

(* Of k fixtures, at least one is played with chance 1 - (1 - p)^k. *)
Lemma chance_played l (A : nat * nat -> Prop) k :
  count l A = INR k -> E l (fun games => indicator (played A games)) = 1 - (1 - p) ^ k.
Proof.
  revert k. induction l as [| [i j] l IH]; intros k Hk; simpl.
  { apply (INR_eq 0) in Hk as <-. rewrite indicator_false; [simpl; lra |].
    now intros (? & [] & _). }
  change (indicator (A (i, j)) + count l A = INR k) in Hk. cases (A (i, j)) as HA.
  - destruct k as [| k]; [pose proof (count_nonneg l A); simpl in Hk; lra |]. rewrite S_INR in Hk.
    rewrite (IH k), (sum_eq _ _ (fun x => f F x (u i - u j))), (f_normalised F Hvalid);
      [simpl; lra | | lra].
    intros x _. rewrite (expectation_eq _ _ (fun _ => 1)), expectation_const; [lra |].
    intro games. apply indicator_true. exists (i, j, x). simpl. auto.
  - rewrite (sum_eq _ _ (fun x => f F x (u i - u j) * (1 - (1 - p) ^ k))).
    + rewrite (IH k), sum_scale_r, (f_normalised F Hvalid); lra.
    + intros x _. f_equal. rewrite <- (IH k) by lra. apply expectation_eq. intro games.
      apply indicator_iff. split; intros (game & Hgame & Hin); exists game.
      * destruct Hgame as [<- | Hgame]; tauto.
      * simpl. tauto.
Qed.

(** * The union bound *)

Definition failure l A : R := E l (fun games => indicator (~ A games)).

Lemma failure_weaken l A B :
  (forall games, possible l games -> A games -> B games) -> failure l B <= failure l A.
Proof. intro H. apply expectation_le. intros games Hgames. apply indicator_le. auto. Qed.

Lemma failure_none l A : (forall games, A games) -> failure l A = 0.
Proof.
  intro H. rewrite <- (expectation_const l 0). apply expectation_eq. auto using indicator_false.
Qed.

Lemma failure_and l A B a b :
  failure l A <= a -> failure l B <= b -> failure l (fun games => A games /\ B games) <= a + b.
Proof.
  intros Ha Hb. apply Rle_trans with (failure l A + failure l B); [| lra].
  unfold failure. rewrite <- expectation_plus. apply expectation_le. intros games _. truth_table.
Qed.

Lemma failure_given l (H : Prop) A b :
  0 <= b -> (H -> failure l A <= b) -> failure l (fun games => H -> A games) <= b.
Proof.
  intros Hb HA. destruct (classic H) as [Hyes | Hno].
  - eapply Rle_trans; [| exact (HA Hyes)]. apply failure_weaken. auto.
  - rewrite failure_none; tauto.
Qed.

Lemma failure_forall l (js : list nat) (A : nat -> list (game F) -> Prop) b :
  (forall j, In j js -> failure l (A j) <= b) ->
  failure l (fun games => forall j, In j js -> A j games) <= size js * b.
Proof.
  induction js as [| j js IH]; intro H.
  - rewrite size_nil, failure_none; [lra | intros games j []].
  - rewrite size_cons, Rmult_plus_distr_r, Rmult_1_l.
    eapply Rle_trans; [| apply failure_and; [apply (H j) | apply IH]; auto with datatypes].
    apply failure_weaken. intros games _ [Hj Hrest] k [<- | Hk]; auto.
Qed.

(* There are (size V)^s lists of s members of V. *)
Lemma failure_forall_lists l (V : list nat) s (A : list nat -> list (game F) -> Prop) b :
  (forall U, incl U V -> length U = s -> failure l (A U) <= b) ->
  failure l (fun games => forall U, incl U V -> length U = s -> A U games) <= size V ^ s * b.
Proof.
  revert A. induction s as [| s IH]; intros A H; simpl.
  - rewrite Rmult_1_l. eapply Rle_trans; [| apply (H []); auto using incl_nil_l].
    apply failure_weaken. now intros games _ Hnil [| i U].
  - rewrite Rmult_assoc. eapply Rle_trans; [| apply (failure_forall l V)].
    2: { intros i Hi. apply (IH (fun U => A (i :: U))). intros U HU <-. auto using incl_cons. }
    apply failure_weaken. intros games _ Hall [| i U] HU [= Hlength].
    apply incl_cons_inv in HU as [Hi HU]. auto.
Qed.

(** * Independence *)

Lemma expectation_product l X Y :
  (forall pair, ignores X pair \/ ignores Y pair) ->
  E l (fun games => X games * Y games) = E l X * E l Y.
Proof.
  revert X Y. induction l as [| [i j] l IH]; intros X Y H; simpl; [reflexivity |].
  set (given Z x := E l (fun games => Z ((i, j, x) :: games))).
  set (average h := sum (outcomes F) (fun x => f F x (u i - u j) * h x)).
  assert (Hsplit : forall x, given (fun games => X games * Y games) x = given X x * given Y x).
  { intro x. apply IH. intro pair.
    destruct (H pair) as [Hignores | Hignores]; [left | right];
      intro earlier; apply (Hignores ((i, j, x) :: earlier)). }
  assert (Hsame : forall Z, ignores Z (i, j) -> forall x, given Z x = E l Z).
  { intros Z HZ x. apply expectation_eq, (HZ []). }
  assert (Hfactor : forall h k c, (forall x, h x = k x * c) -> average h = average k * c).
  { intros h k c Hh. unfold average. rewrite <- sum_scale_r. apply sum_eq.
    intros. rewrite Hh. lra. }
  assert (Hconst : forall h c, (forall x, h x = c) -> average h = c).
  { intros h c Hh. unfold average. erewrite sum_eq by (intros; now rewrite Hh).
    rewrite sum_scale_r, (f_normalised F Hvalid). lra. }
  rewrite (IH X Y H).
  change ((1 - p) * (E l X * E l Y) + p * average (given (fun games => X games * Y games))
          = ((1 - p) * E l X + p * average (given X)) * ((1 - p) * E l Y + p * average (given Y))).
  destruct (H (i, j)) as [HX | HY].
  - rewrite (Hconst _ _ (Hsame X HX)), (Hfactor _ (given Y) (E l X)); [ring |].
    intro x. rewrite Hsplit, (Hsame X HX). ring.
  - rewrite (Hconst _ _ (Hsame Y HY)), (Hfactor _ (given X) (E l Y)); [ring |].
    intro x. now rewrite Hsplit, (Hsame Y HY).
Qed.

Lemma exponential_moment l js X s b :
  NoDup js -> separate X ->
  (forall j, In j js -> E l (fun games => exp (s * X j games)) <= exp b) ->
  E l (fun games => exp (s * sum js (fun j => X j games))) <= exp (size js * b).
Proof.
  intros Hjs Hseparate. induction Hjs as [| j js Hj Hjs IH]; intro Hmoment; simpl.
  { rewrite expectation_const. apply exp_monotone. unfold size. simpl. lra. }
  rewrite (expectation_eq l _ (fun games =>
             exp (s * X j games) * exp (s * sum js (fun k => X k games))))
    by (intro; rewrite Rmult_plus_distr_l; apply exp_plus).
  rewrite size_cons, Rmult_plus_distr_r, Rmult_1_l, exp_plus, expectation_product.
  - apply Rmult_le_compat; auto with datatypes;
      apply expectation_nonneg; intro; left; apply exp_pos.
  - intro pair. destruct (classic (ignores (X j) pair)) as [Hignores | Hmatters].
    + left. intros earlier x later. now rewrite Hignores.
    + right. intros earlier x later. do 2 f_equal. apply sum_eq. intros k Hk.
      destruct (Hseparate pair j k) as [Hignores | Hignores]; [congruence | tauto | apply Hignores].
Qed.

(* One bound serves all three events, in place of Chernoff's and Hoeffding's. *)
Theorem tail_bound l js X s b t :
  NoDup js -> separate X ->
  (forall j games, possible l games -> s * X j games <= 1 / 3) ->
  (forall j, In j js -> s * E l (X j) + s ^ 2 * E l (fun games => X j games ^ 2) <= b) ->
  failure l (fun games => s * sum js (fun j => X j games) < t) <= exp (size js * b - t).
Proof.
  intros Hjs Hseparate Hsmall Hmoments.
  apply Rle_trans with (E l (fun games => exp (- t) * exp (s * sum js (fun j => X j games)))).
  - apply expectation_le. intros games _. rewrite <- exp_plus.
    set (total := s * sum js _).
    pose proof (exp_pos (- t + total)). pose proof (exp_ineq1_le (- t + total)). truth_table.
  - rewrite expectation_scale, Rmult_comm. unfold Rminus. rewrite exp_plus.
    apply Rmult_le_compat_r; [left; apply exp_pos |].
    apply exponential_moment; auto. intros j Hj.
    apply Rle_trans with (E l (fun games => 1 + s * X j games + s ^ 2 * X j games ^ 2)).
    + apply expectation_le. intros games Hgames.
      pose proof (exp_le_quadratic _ (Hsmall j games Hgames)). lra.
    + rewrite !expectation_plus, expectation_const, (expectation_scale l s), expectation_scale.
      specialize (Hmoments j Hj). pose proof (exp_ineq1_le b). lra.
Qed.

End Probability.
