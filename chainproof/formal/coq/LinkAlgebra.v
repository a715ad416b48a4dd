(* Identities between formulas.

   A formula is brought to a fraction in atoms such as y, exp(y/2) and ln 2. What its exponentials
   and logarithms equal, and that its denominators are never 0, is looked up in what is known. *)

From Coq Require Import Reals List Lra Bool EnvRing.
From Bignums Require BigZ.
From Chainproof Require Import LinkFormulas LinkFractions LinkIntervals.
Import ListNotations.
Open Scope R_scope.
Open Scope lazy_bool_scope.

(* The values of y that a fact is about. *)
Inductive span := Except (gaps : list formula) | UpTo (edge : Z).
Notation Everywhere := (Except []).

Definition apart (gaps : list formula) (y : R) : Prop := forall a, In a gaps -> y <> value a 0.

Definition within (s : span) (y : R) : Prop :=
  match s with Except gaps => apart gaps y | UpTo edge => y <= IZR edge end.

Lemma everywhere y : within Everywhere y.
Proof. now intros a. Qed.

Definition covers (s t : span) : bool :=
  match s, t with
  | Everywhere, _ => true
  | Except a, Except b => if list_eq_dec formula_eq_dec a b then true else false
  | UpTo a, UpTo b => Z.leb b a
  | _, _ => false
  end.

Lemma covers_correct s t y : covers s t = true -> within t y -> within s y.
Proof.
  destruct s as [[|a gaps]|], t; cbn [covers]; try easy.
  - now destruct list_eq_dec as [->|].
  - intros H%Z.leb_le%IZR_le. simpl. lra.
Qed.

(* A fraction's mark is its value at one y. Marks speed up a search, and prove nothing. *)
Definition marked := (fraction * I.type)%type.
Definition mark_bits := 60%positive.

Fixpoint sampled (atoms : list I.type) (p : polynomial) : I.type :=
  let digits := Floats.PtoP mark_bits in
  match p with
  | Pc z => I.fromZ digits (BigZ.BigZ.to_Z z)
  | Pinj j q => sampled (skipn (Pos.to_nat j) atoms) q
  | PX q i r =>
      let power := pow_pos (I.mul digits) (hd I.whole atoms) i in
      I.add digits (I.mul digits (sampled atoms q) power) (sampled (tl atoms) r)
  end.

Definition may_meet (a b : I.type) : bool :=
  match Floats.cmp (I.upper a) (I.lower b) with
  | Xreal.Xlt => false
  | _ => match Floats.cmp (I.upper b) (I.lower a) with Xreal.Xlt => false | _ => true end
  end.

Record knowledge := {
  (* Each atom at the y of the marks. *)
  sample : list I.type;
  relations : list relation;
  (* In each pair, the second is the exponential of the first. *)
  exponentials : list (marked * marked);
  positives : list (span * marked);
}.

Notation "'do' a <- e ; rest" := (match e with Some a => rest | None => None end)
  (at level 200, a pattern, e at level 100, right associativity).

(* Takes apart every hypothesis which says that a computation succeeded. *)
Ltac succeeded :=
  repeat match goal with
  | H : None = Some _ |- _ => discriminate H
  | H : false = true |- _ => discriminate H
  | H : Some _ = Some _ |- _ => injection H as H; subst
  | H : match ?e with _ => _ end = _ |- _ => destruct e eqn:?
  end.

Section Known.
Variable known : knowledge.
Let equal := frac_eqb (relations known).

Definition mark (r : fraction) : marked :=
  let digits := Floats.PtoP mark_bits in
  let divide '(p, n) v :=
    I.div digits v (I.power_int digits (sampled (sample known) p) (Z.of_N n)) in
  (r, fold_right divide (sampled (sample known) (top r)) (bottom r)).

Let matches (r s : marked) : bool := may_meet (snd r) (snd s) &&& equal (fst r) (fst s).

Definition known_exp (r : fraction) : option fraction :=
  let sought := matches (mark r) in
  do entry <- find (fun entry => sought (fst entry)) (exponentials known); Some (fst (snd entry)).

Definition known_ln (r : fraction) : option fraction :=
  let sought := matches (mark r) in
  do entry <- find (fun entry => sought (snd entry)) (exponentials known); Some (fst (fst entry)).

Definition known_positive (s : span) (r : fraction) : bool :=
  let sought := matches (mark r) in
  if find (fun entry => covers (fst entry) s &&& sought (snd entry)) (positives known)
  then true else false.

Definition known_sign (s : span) (r : fraction) : option bool :=
  if known_positive s r then Some true
  else if known_positive s (frac_opp r) then Some false else None.

Definition known_nonzero (s : span) (r : fraction) : bool :=
  is_nonzero_constant (top r)
  ||| (if known_sign s r then true else known_positive s (frac_mul r r)).

(* The fraction for e or, if [inverted], for 1/e, where y is in the span. *)
Fixpoint normal (span : span) (inverted : bool) (e : formula) : option fraction :=
  let normal := normal span in
  let finish r :=
    if inverted then if known_nonzero span r then Some (frac_inv r) else None else Some r in
  match e with
  | Number (Zpos _ as z) => Some (if inverted then frac_inv (number z) else number z)
  | Number z => finish (number z)
  | Pi => finish (atom 2)
  | Y => finish (atom 1)
  | Add a b => do r <- normal false a; do s <- normal false b; finish (frac_add r s)
  | Mul a b => do r <- normal false a; do s <- normal false b; finish (frac_mul r s)
  | Opp a => do r <- normal false a; finish (frac_opp r)
  | Inv a => do r <- normal true a; finish r
  | Pow a n => do r <- normal inverted a; Some (frac_pow r n)
  | Exp a => do r <- normal false a; do s <- known_exp r; Some (if inverted then frac_inv s else s)
  | Ln a => do r <- normal false a; do s <- known_ln r; finish s
  end.

Definition fraction_of (s : span) := normal s false.

Definition same (s : span) (a b : formula) : bool :=
  match fraction_of s a, fraction_of s b with
  | Some p, Some q => equal p q
  | _, _ => false
  end.

Definition looked_up (s : span) (e : formula) : option bool :=
  do r <- fraction_of s e; known_sign s r.

(* What it means for the knowledge to be true at y, where the atoms have these values. *)
Variables (y : R) (atoms : positive -> R).

Record true_at : Prop := {
  first_atom : atoms 1%positive = y;
  second_atom : atoms 2%positive = PI;
  relations_true : relations_hold atoms (relations known);
  exponentials_true : forall l p, In (l, p) (exponentials known) ->
    exists v, represents atoms (fst l) v /\ represents atoms (fst p) (exp v);
  positives_true : forall s r, In (s, r) (positives known) -> within s y ->
    exists v, represents atoms (fst r) v /\ 0 < v;
}.

Hypothesis truth : true_at.

Lemma equal_correct r s u v :
  equal r s = true -> represents atoms r u -> represents atoms s v -> u = v.
Proof. apply frac_eqb_correct, truth. Qed.

Lemma matches_correct r s u v :
  matches (mark r) s = true -> represents atoms r u -> represents atoms (fst s) v -> u = v.
Proof. intros [_ E]%andb_prop. now apply equal_correct. Qed.

Lemma known_exp_correct r s u :
  known_exp r = Some s -> represents atoms r u -> represents atoms s (exp u).
Proof.
  unfold known_exp. destruct find as [[l p]|] eqn:E; intros [= <-] H.
  apply find_some in E as [(v & A & B)%(exponentials_true truth) E].
  now rewrite (matches_correct _ _ _ _ E H A).
Qed.

Lemma known_ln_correct r s u :
  known_ln r = Some s -> represents atoms r u -> 0 < u /\ represents atoms s (ln u).
Proof.
  unfold known_ln. destruct find as [[l p]|] eqn:E; intros [= <-] H.
  apply find_some in E as [(v & A & B)%(exponentials_true truth) E].
  rewrite (matches_correct _ _ _ _ E H B), ln_exp. auto using exp_pos.
Qed.

Lemma known_positive_correct s r u :
  known_positive s r = true -> within s y -> represents atoms r u -> 0 < u.
Proof.
  unfold known_positive. destruct find as [[t p]|] eqn:E; [intros _ Hy H | easy].
  apply find_some in E as [listed [C E]%andb_prop].
  destruct (positives_true truth _ _ listed (covers_correct _ _ _ C Hy)) as (v & A & B).
  now rewrite (matches_correct _ _ _ _ E H A).
Qed.

Lemma known_sign_correct s r sign u :
  known_sign s r = Some sign -> within s y -> represents atoms r u -> signed sign u.
Proof.
  unfold known_sign. intros E Hy H. succeeded; simpl.
  - eauto using known_positive_correct.
  - enough (0 < - u) by lra. eauto using known_positive_correct, represents_opp.
Qed.

Variable span : span.
Hypothesis in_span : within span y.

Lemma known_nonzero_correct r v : known_nonzero span r = true -> represents atoms r v -> v <> 0.
Proof.
  unfold known_nonzero. intros E H.
  destruct is_nonzero_constant eqn:T; [eauto using constant_top|].
  destruct known_sign as [sign|] eqn:K.
  - apply known_sign_correct with (u := v) in K; trivial. destruct sign; simpl in K; lra.
  - enough (0 < v * v) by nra. eauto using known_positive_correct, represents_mul.
Qed.

Let stands_for (inverted : bool) r v :=
  if inverted then v <> 0 /\ represents atoms r (/ v) else represents atoms r v.

Lemma finish_correct (inverted : bool) r s v :
  (if inverted then if known_nonzero span r then Some (frac_inv r) else None else Some r)
  = Some s -> represents atoms r v -> stands_for inverted s v.
Proof.
  intros E H. destruct inverted; [destruct known_nonzero eqn:K|]; succeeded; trivial.
  split; eauto using represents_inv, known_nonzero_correct.
Qed.

Lemma normal_correct e : forall inverted r,
  normal span inverted e = Some r -> regular e y /\ stands_for inverted r (value e y).
Proof.
  induction e; intros inverted r; cbn [normal regular value];
    repeat match goal with
    | IH : forall _ _, normal _ _ ?a = _ -> _ |- context [normal _ ?i ?a] =>
        specialize (IH i); destruct (normal span i a); [destruct (IH _ eq_refl) | discriminate]
    end.
  - pose proof (represents_number atoms z). split; trivial.
    destruct z; try (eapply finish_correct; eassumption).
    assert (IZR (Zpos p) <> 0) by now apply not_0_IZR.
    succeeded. destruct inverted; simpl; auto using represents_inv.
  - rewrite <- (second_atom truth). eauto using finish_correct, represents_atom.
  - rewrite <- (first_atom truth). eauto using finish_correct, represents_atom.
  - eauto 6 using finish_correct, represents_add.
  - eauto 6 using finish_correct, represents_mul.
  - eauto using finish_correct, represents_opp.
  - destruct H0. eauto using finish_correct.
  - intros [= <-]. split; trivial. destruct inverted; [destruct H0; split|].
    + now apply pow_nonzero.
    + rewrite <- pow_inv. now apply represents_pow.
    + now apply represents_pow.
  - destruct known_exp eqn:E; intros [= <-]. apply known_exp_correct with (2 := H0) in E.
    pose proof (Rgt_not_eq _ _ (exp_pos (value e y))).
    destruct inverted; simpl; auto using represents_inv.
  - destruct known_ln eqn:E; [|discriminate].
    destruct (known_ln_correct _ _ _ E H0). eauto using finish_correct.
Qed.

Lemma fraction_of_correct e r : fraction_of span e = Some r -> represents atoms r (value e y).
Proof. apply (normal_correct e false). Qed.

Lemma fraction_of_regular e r : fraction_of span e = Some r -> regular e y.
Proof. apply (normal_correct e false). Qed.

Theorem same_correct a b : same span a b = true -> value a y = value b y.
Proof. unfold same. intros H. succeeded. eauto using equal_correct, fraction_of_correct. Qed.

Lemma same_regular a b : same span a b = true -> regular a y.
Proof. unfold same. intros H. succeeded. eauto using fraction_of_regular. Qed.

Lemma looked_up_correct e sign : looked_up span e = Some sign -> signed sign (value e y).
Proof.
  unfold looked_up. intros H. succeeded. eauto using known_sign_correct, fraction_of_correct.
Qed.

Lemma looked_up_regular e sign : looked_up span e = Some sign -> regular e y.
Proof. unfold looked_up. intros H. succeeded. eauto using fraction_of_regular. Qed.

End Known.
