(* Finite sums, indicators and counts. Sets are propositions, and their sizes are real numbers. *)

From Coq Require Import Reals Lra List Classical.
From Chainproof Require Import Statement.
Import ListNotations.
Open Scope R_scope.

(** * Indicators *)

Lemma indicator_true (P : Prop) : P -> indicator P = 1.
Proof. unfold indicator. destruct ClassicalDedekindReals.sig_not_dec; tauto. Qed.

Lemma indicator_false (P : Prop) : ~ P -> indicator P = 0.
Proof. unfold indicator. destruct ClassicalDedekindReals.sig_not_dec; tauto. Qed.

(* Split on P, and put in the value of its indicator. *)
Tactic Notation "cases" constr(P) "as" ident(H) :=
  destruct (classic P) as [H | H];
  [rewrite ?(indicator_true P H) in * | rewrite ?(indicator_false P H) in *].

(* Decide a linear fact about indicators by their truth table. *)
Ltac truth_table :=
  repeat match goal with |- context [indicator ?P] => let H := fresh in cases P as H end;
  try lra; try tauto.

Lemma indicator_range P : 0 <= indicator P <= 1.
Proof. truth_table. Qed.

Lemma indicator_le (P Q : Prop) : (P -> Q) -> indicator P <= indicator Q.
Proof. intro. truth_table. Qed.

Lemma indicator_iff (P Q : Prop) : (P <-> Q) -> indicator P = indicator Q.
Proof. intro. truth_table. Qed.

(** * Sums *)

Definition size {A} (l : list A) : R := INR (length l).
Definition count {A} (l : list A) (P : A -> Prop) : R := sum l (fun a => indicator (P a)).

Section Sums.
Context {A : Type}.
Implicit Types (l : list A) (h k : A -> R) (P Q : A -> Prop).

Lemma size_nil : size (@nil A) = 0.
Proof. reflexivity. Qed.

Lemma size_cons a l : size (a :: l) = 1 + size l.
Proof. unfold size. cbn [length]. rewrite S_INR. lra. Qed.

Lemma size_nonneg l : 0 <= size l.
Proof. apply pos_INR. Qed.

Lemma sum_le l h k : (forall a, In a l -> h a <= k a) -> sum l h <= sum l k.
Proof. induction l; simpl; intro; [lra | apply Rplus_le_compat; auto]. Qed.

Lemma sum_eq l h k : (forall a, In a l -> h a = k a) -> sum l h = sum l k.
Proof. induction l; simpl; intro; [lra | f_equal; auto]. Qed.

Lemma sum_plus l h k : sum l (fun a => h a + k a) = sum l h + sum l k.
Proof. induction l; simpl; lra. Qed.

Lemma sum_minus l h k : sum l (fun a => h a - k a) = sum l h - sum l k.
Proof. induction l; simpl; lra. Qed.

Lemma sum_opp l h : sum l (fun a => - h a) = - sum l h.
Proof. induction l; simpl; lra. Qed.

Lemma sum_scale l c h : sum l (fun a => c * h a) = c * sum l h.
Proof. induction l; simpl; lra. Qed.

Lemma sum_scale_r l c h : sum l (fun a => h a * c) = sum l h * c.
Proof. induction l; simpl; lra. Qed.

Lemma sum_const l c : sum l (fun _ => c) = size l * c.
Proof. induction l; simpl; rewrite ?size_nil, ?size_cons; lra. Qed.

Lemma sum_zero l h : (forall a, In a l -> h a = 0) -> sum l h = 0.
Proof. intro H. rewrite (sum_eq _ _ _ H), sum_const. lra. Qed.

Lemma sum_app l m h : sum (l ++ m) h = sum l h + sum m h.
Proof. induction l; simpl; lra. Qed.

Lemma sum_abs l h : Rabs (sum l h) <= sum l (fun a => Rabs (h a)).
Proof.
  induction l as [| a l IH]; simpl; [rewrite Rabs_R0 | pose proof (Rabs_triang (h a) (sum l h))];
    lra.
Qed.

Lemma sum_nonneg l h : (forall a, In a l -> 0 <= h a) -> 0 <= sum l h.
Proof. intro H. apply sum_le in H. rewrite sum_const in H. lra. Qed.

Lemma term_le_sum l h a : (forall b, In b l -> 0 <= h b) -> In a l -> h a <= sum l h.
Proof.
  intros Hnonneg Ha. destruct (in_split _ _ Ha) as (before & after & ->).
  rewrite sum_app. simpl.
  enough (0 <= sum before h /\ 0 <= sum after h) by lra.
  split; apply sum_nonneg; auto with datatypes.
Qed.

Lemma terms_vanish l h :
  (forall a, In a l -> 0 <= h a) -> sum l h <= 0 -> forall a, In a l -> h a = 0.
Proof.
  intros Hnonneg Hsum a Ha. pose proof (term_le_sum l h a Hnonneg Ha).
  specialize (Hnonneg a Ha). lra.
Qed.

Lemma sum_single l h a : NoDup l -> In a l -> (forall b, b <> a -> h b = 0) -> sum l h = h a.
Proof.
  intros Hl Ha Hothers. destruct (in_split _ _ Ha) as (before & after & ->).
  apply NoDup_remove_2 in Hl. rewrite sum_app. simpl.
  rewrite !sum_zero; [lra | |]; intros b Hb; apply Hothers; intros ->; auto with datatypes.
Qed.

(** * Counts *)

Lemma count_nonneg l P : 0 <= count l P.
Proof. apply sum_nonneg. intros. apply indicator_range. Qed.

Lemma count_le l P Q : (forall a, P a -> Q a) -> count l P <= count l Q.
Proof. intro. apply sum_le. auto using indicator_le. Qed.

Lemma count_iff l P Q : (forall a, P a <-> Q a) -> count l P = count l Q.
Proof. intro. apply sum_eq. auto using indicator_iff. Qed.

Lemma count_none l P : (forall a, In a l -> ~ P a) -> count l P = 0.
Proof. intro. apply sum_zero. auto using indicator_false. Qed.

Lemma count_member l P a : In a l -> P a -> 1 <= count l P.
Proof.
  intros Ha HP. rewrite <- (indicator_true _ HP).
  apply (term_le_sum l (fun b => indicator (P b))); auto. intros. apply indicator_range.
Qed.

Lemma count_single l a : NoDup l -> In a l -> count l (eq a) = 1.
Proof.
  intros Hl Ha. unfold count.
  rewrite (sum_single l _ a); auto using indicator_true, indicator_false.
Qed.

Lemma count_or l P Q : count l (fun a => P a \/ Q a) <= count l P + count l Q.
Proof. unfold count. rewrite <- sum_plus. apply sum_le. intros. truth_table. Qed.

Lemma count_disjoint l P Q :
  (forall a, P a -> Q a -> False) -> count l (fun a => P a \/ Q a) = count l P + count l Q.
Proof.
  intro H. unfold count. rewrite <- sum_plus. apply sum_eq. intros a _. specialize (H a).
  truth_table.
Qed.

Lemma majorities_meet l P Q :
  size l < count l P + count l Q -> exists a, In a l /\ P a /\ Q a.
Proof.
  intro Hlarge. apply NNPP. intro Hnone. apply (Rlt_not_le _ _ Hlarge).
  unfold count. rewrite <- sum_plus, <- (Rmult_1_r (size l)), <- sum_const.
  apply sum_le. intros a Ha. truth_table. destruct Hnone. eauto.
Qed.

(* A set with at least t members has a subset with exactly the ceiling of t. *)
Lemma choose_subset l P t :
  NoDup l -> 0 < t <= count l P ->
  exists U, NoDup U /\ incl U l /\ (forall a, In a U -> P a) /\ t <= size U < t + 1.
Proof.
  intro Hl. revert t. unfold count. induction Hl as [| a l Ha Hl IH]; simpl; intros t Ht; [lra |].
  cases (P a) as HP.
  - destruct (Rle_lt_dec t 1).
    + exists [a]. rewrite size_cons, size_nil.
      repeat split; try lra; [repeat constructor; auto | intros b [<- | []] ..]; simpl; auto.
    + destruct (IH (t - 1)) as (U & HU & Hincl & Hall & Hsize); [lra |].
      exists (a :: U). rewrite size_cons.
      repeat split; try lra; [constructor; auto | intros b [<- | Hb] ..]; simpl; auto.
  - destruct (IH t) as (U & HU & Hincl & Hrest); [lra |]. exists U. auto using incl_tl.
Qed.

Lemma largest_exists l h a : In a l -> exists top, In top l /\ forall b, In b l -> h b <= h top.
Proof.
  revert a. induction l as [| c [| d l] IH]; intros a Ha; [destruct Ha | |].
  - exists c. split; [now left |]. intros b [<- | []]. lra.
  - destruct (IH d) as (top & Htop & Hmax); [now left |].
    destruct (Rle_lt_dec (h c) (h top)).
    + exists top. split; [now right |]. intros b [<- | Hb]; auto.
    + exists c. split; [now left |]. intros b [<- | Hb]; [| specialize (Hmax b Hb)]; lra.
Qed.

End Sums.

Lemma sum_swap {A B} (l : list A) (m : list B) h :
  sum l (fun a => sum m (fun b => h a b)) = sum m (fun b => sum l (fun a => h a b)).
Proof. induction l; simpl; [now rewrite sum_zero | now rewrite sum_plus, IHl]. Qed.

Lemma sum_flat_map {A B} (l : list A) (k : A -> list B) h :
  sum (flat_map k l) h = sum l (fun a => sum (k a) h).
Proof. induction l; simpl; [reflexivity | now rewrite sum_app, IHl]. Qed.

Lemma sum_repeat {A} (a : A) times h : sum (repeat a times) h = INR times * h a.
Proof. induction times; rewrite ?S_INR; simpl; lra. Qed.

Lemma size_seq start n : size (seq start n) = INR n.
Proof. unfold size. now rewrite seq_length. Qed.
